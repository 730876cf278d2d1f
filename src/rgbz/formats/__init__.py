"""Label files, images and depth maps, to and from records."""
