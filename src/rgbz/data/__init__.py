"""Splits, mixing, augmentation and batching."""
