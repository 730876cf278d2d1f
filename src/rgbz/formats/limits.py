"""The most that rgbz reads. Each is far above real use, so that passing one means a broken file."""

MAX_PIXELS = 250_000_000
MAX_OBJECTS = 20_000
MAX_LABEL_BYTES = 2 * 1024**3
MAX_CLASSES = 100_000
