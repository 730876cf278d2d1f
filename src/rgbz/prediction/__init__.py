"""Streaming an image, a folder or a video through a detector."""
