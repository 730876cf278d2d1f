"""Sea, farm and neighbourhood, with objects that fly through them, described as data."""
