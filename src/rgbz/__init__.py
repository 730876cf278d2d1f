"""Train Mask R-CNN on real and rendered images, with or without depth."""
