"""Mask R-CNN, with torchvision's architecture and arithmetic."""
