"""The things that fly: a family of random shapes for each class, and users' own meshes."""
