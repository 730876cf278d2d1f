"""A module for each command: typed settings in, files out."""
