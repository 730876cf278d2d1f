"""The backbone's feature maps, and how much of their activation falls on the objects."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image

from rgbz import hardware
from rgbz.data.batching import collate
from rgbz.data.frames import Frame
from rgbz.detector import Detector
from rgbz.metrics.figures import ratio
from rgbz.sample import Instances

FIRST = 16


@dataclass(frozen=True)
class Stage:
    """What one stage of the backbone gives for one frame. No activation is negative.

    Attributes:
        first: [FIRST, h, w], its first maps.
        total: [h, w], the sum of all its maps.
        stride: the frame's pixels from one cell to the next.
    """

    first: np.ndarray
    total: np.ndarray
    stride: int

    def spread(self, maps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Maps [..., h, w] over a frame's pixels [..., H, W], without the canvas's padding.

        A ResNet centres cell i on pixel i x stride, half a cell from where resizing would put it.
        """
        rows, columns = (
            np.minimum((np.arange(pixels) + self.stride // 2) // self.stride, cells - 1)
            for pixels, cells in zip(shape, maps.shape[-2:], strict=True)
        )
        return maps[..., rows, :][..., columns]

    def share(self, maps: np.ndarray, cover: np.ndarray) -> np.ndarray:
        """How much [...] of each of the maps lies on `cover` [H, W]; NaN for a silent map."""
        spread = self.spread(maps, cover.shape)
        return ratio((spread * cover).sum(axis=(-2, -1)), spread.sum(axis=(-2, -1)))


class OpenDetector(Detector):
    """A detector whose backbone can be looked into."""

    def stages(self, frame: Frame) -> dict[str, Stage]:
        pixels = collate([frame], self.preprocessing).pixels.to(self.device)
        with torch.inference_mode(), hardware.autocast(self.device, self.precision):
            stages = self.model.backbone.stages(pixels)
        return {
            name: Stage(
                maps[0, :FIRST].float().cpu().numpy(),
                maps[0].sum(0, dtype=torch.float32).cpu().numpy(),
                pixels.shape[-1] // maps.shape[-1],
            )
            for name, maps in stages.items()
        }


def coverage(objects: Instances, size: tuple[int, int], shape: tuple[int, int]) -> np.ndarray:
    """How much of each pixel the objects cover, once their image of `size` is resized to `shape`.

    An object without a mask covers its box.
    """
    inside = np.zeros(size, bool, order="F")
    for mask, box in zip(objects.masks, objects.boxes, strict=True):
        if mask is None:
            (left, top), (right, bottom) = np.floor(box[:2]), np.ceil(box[2:])
            inside[int(top) : int(bottom), int(left) : int(right)] = True
        else:
            inside |= mask.array()
    pixels = Image.fromarray(inside.astype(np.float32))
    return np.asarray(pixels.resize(shape[::-1], Image.Resampling.BOX))
