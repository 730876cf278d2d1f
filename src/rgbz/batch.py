"""What the data hands to the model: padded tensors, so that no step loops over images."""

from typing import NamedTuple

import torch
from torch import Tensor


class Targets(NamedTuple):
    """The labels of B images, padded to G objects and R crowd regions each.

    Attributes:
        boxes: float32 [B, G, 4]; padding is all zero.
        labels: int64 [B, G], from 1; padding is 0, the background.
        mask_rows: int64 [B, G], each object's row of `masks`, or -1 if it has none.
        masks: uint8 [M, H, W], how much of each pixel is covered, out of 255.
        crowds: float32 [B, R, 4], regions that are neither object nor background.
    """

    boxes: Tensor
    labels: Tensor
    mask_rows: Tensor
    masks: Tensor
    crowds: Tensor


class Batch(NamedTuple):
    """B images, each at the top left of a zero canvas whose sides are multiples of 32.

    Attributes:
        pixels: float32 [B, 3 or 4, H, W], normalised, channels last in memory.
        sizes: float32 [B, 2], each image's height and width on the canvas.
        originals: each image's height and width before it was resized.
        targets: the labels, in the canvas's pixels.
        indices: where each image stands in the list of records that it was loaded from.
    """

    pixels: Tensor
    sizes: Tensor
    originals: list[tuple[int, int]]
    targets: Targets
    indices: list[int]

    def to(self, device: torch.device) -> "Batch":
        pixels, sizes, *targets = (
            tensor.to(device, non_blocking=True)
            for tensor in (self.pixels, self.sizes, *self.targets)
        )
        return self._replace(pixels=pixels, sizes=sizes, targets=Targets(*targets))
