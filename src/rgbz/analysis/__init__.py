"""What a model sees, and how far apart two sets of images are."""
