"""Matching, FDA, F1 and COCO scores."""
