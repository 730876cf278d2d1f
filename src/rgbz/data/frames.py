"""An image with its labels as arrays, resized for the network."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from PIL import Image

from rgbz.data.settings import Preprocessing
from rgbz.formats.pixels import load_sample
from rgbz.sample import Record, Sample


@dataclass(frozen=True)
class Frame:
    """A sample on its way to the network, with N objects of which M have masks.

    Attributes:
        rgb: uint8 [H, W, 3].
        depth: float32 [H, W] in metres, or None.
        boxes: float [N, 4].
        labels: int64 [N].
        crowd: bool [N].
        mask_rows: int64 [N], each object's row of `masks`, or -1.
        masks: uint8 [M, H, W], coverage out of 255, so that thin things survive shrinking.
        original: the height and width before any resizing.
    """

    rgb: np.ndarray
    depth: np.ndarray | None
    boxes: np.ndarray
    labels: np.ndarray
    crowd: np.ndarray
    mask_rows: np.ndarray
    masks: np.ndarray
    original: tuple[int, int]

    @classmethod
    def of(cls, sample: Sample, side: int, stretch: float = 1) -> Self:
        """The sample at the shape that `fitted` gives. One full-size mask is held at a time."""
        objects = sample.instances
        original = sample.rgb.shape[0], sample.rgb.shape[1]
        shape = fitted(original, side, stretch)
        masked = objects.has_mask & ~objects.crowd
        rows = np.where(masked, masked.cumsum() - 1, -1)
        masks = np.zeros((masked.sum(), *shape), np.uint8)
        for row, mask in zip(rows, objects.masks, strict=True):
            if row >= 0 and mask is not None:
                # Masks decode column by column, so they are resized as their transposes.
                masks[row] = _resize(mask.array().T * np.uint8(255), shape[::-1]).T
        labels = objects.boxes, objects.labels, objects.crowd, rows, masks
        return cls(sample.rgb, sample.depth, *labels, original).resized(side, stretch)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rgb.shape[0], self.rgb.shape[1]

    def resized(self, side: int, stretch: float = 1) -> Self:
        shape = fitted(self.original, side, stretch)
        if shape == self.shape:
            return self
        masks = np.array([_resize(mask, shape) for mask in self.masks], np.uint8)
        return replace(
            self,
            rgb=_resize(self.rgb, shape),
            # Blending depths would invent surfaces between an object and what lies behind it.
            depth=None if self.depth is None else _resize(self.depth, shape, smooth=False),
            boxes=self.boxes * np.tile(np.divide(shape, self.shape)[::-1], 2),
            masks=masks.reshape(-1, *shape),
        )


def load_frame(
    record: Record, preprocessing: Preprocessing, side: int | None = None, stretch: float = 1
) -> Frame:
    sample = load_sample(record, depth=preprocessing.channels == "rgbz")
    return Frame.of(sample, side or preprocessing.size, stretch)


def fitted(shape: tuple[int, int], side: int, stretch: float = 1) -> tuple[int, int]:
    """A height and width whose longer is `side`, with their ratio then changed by `stretch`."""
    lengths = shape[0] / stretch**0.5, shape[1] * stretch**0.5
    height, width = (max(1, int(length * side / max(shape) + 0.5)) for length in lengths)
    return height, width


def _resize(pixels: np.ndarray, shape: tuple[int, int], smooth: bool = True) -> np.ndarray:
    method = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
    return np.asarray(Image.fromarray(pixels).resize(shape[::-1], method))
