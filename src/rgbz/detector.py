"""A trained model, ready to use."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeAlias, overload

import numpy as np
import torch
from PIL import Image

from rgbz import hardware
from rgbz.checkpoint import Checkpoint
from rgbz.data.batching import alike, collate
from rgbz.data.frames import Frame
from rgbz.data.prefetch import prefetched
from rgbz.errors import UserError
from rgbz.formats.depth import depth_from_array, read_depth
from rgbz.formats.images import read_rgb, rgb_of
from rgbz.formats.settings import DepthSettings
from rgbz.sample import DepthFile, Instances, Sample

Picture: TypeAlias = str | Path | np.ndarray | Image.Image

NO_DEPTH = "This model was trained with depth and was given none, so it sees colour alone."
_FRAMES_AT_ONCE = 16


class Detector:
    """Finds and outlines objects.

    >>> found = Detector.load("best.ckpt").predict("photo.jpg")
    >>> found.names, found.boxes, found.scores, found.masks[0].array()

    Attributes:
        classes: the names that it can give.
        threshold: the least score that `predict` keeps: the one that was best on validation.
    """

    def __init__(
        self, checkpoint: Checkpoint, device: str = "auto", precision: str = "auto"
    ) -> None:
        self.checkpoint = checkpoint
        self.classes = checkpoint.architecture.classes
        self.preprocessing = checkpoint.preprocessing
        self.threshold = checkpoint.threshold
        self.device = hardware.pick_device(device)
        self.precision = hardware.pick_precision(precision, self.device)
        self.model = checkpoint.model().to(self.device).eval().requires_grad_(False)
        self.model.store_weights_as(hardware.DTYPES[self.precision])

    @classmethod
    def load(cls, path: str | Path, device: str = "auto", precision: str = "auto") -> Self:
        """From a checkpoint or a run's folder. Nothing is downloaded.

        `device` is "cpu", "cuda" or "cuda:1"; `precision` is "32", "bf16" or "16".
        """
        return cls(Checkpoint.load(path), device, precision)

    @overload
    def predict(  # type: ignore[overload-overlap]  # a path is a sequence of letters
        self, rgb: Picture, depth: Picture | None = None, *, threshold: float | None = None
    ) -> Instances: ...

    @overload
    def predict(
        self,
        rgb: Sequence[Picture],
        depth: Sequence[Picture | None] | None = None,
        *,
        threshold: float | None = None,
    ) -> list[Instances]: ...

    def predict(self, rgb, depth=None, *, threshold=None):  # type: ignore[no-untyped-def]
        """The objects in an image, best first and in its own pixels; or in each of a list of them.

        `rgb` is a path, a Pillow image or uint8 [H, W, 3]. `depth` is a path, or an array [H, W]
        of metres, or of millimetres if it is uint16, with 0 or NaN where it is missing. A depth
        file is read as the run's own were.
        """
        if isinstance(rgb, str) or not isinstance(rgb, Sequence):
            return self.predict([rgb], [depth], threshold=threshold)[0]
        depth = [None] * len(rgb) if depth is None else depth
        if isinstance(depth, str) or not isinstance(depth, Sequence) or len(depth) != len(rgb):
            raise UserError(f"{len(rgb)} images need a list of {len(rgb)} depths, or None.")
        for image in (*rgb, *depth):
            if isinstance(image, Image.Image):
                image.load()  # or two threads might decode the same open file
        frames = prefetched(lambda pair: self._frame(*pair), zip(rgb, depth, strict=True))
        return list(self.detect(frames, self.threshold if threshold is None else threshold))

    def detect(self, frames: Iterable[Frame], threshold: float = 0) -> Iterator[Instances]:
        """Detections for a stream of frames, in order and in constant memory."""
        frames = iter(frames)
        most = 4 if self.device.type == "cpu" else _FRAMES_AT_ONCE
        while chunk := list(islice(frames, _FRAMES_AT_ONCE)):
            found: dict[int, Instances] = {}
            for positions in alike((frame.shape for frame in chunk), most):
                batch = collate([chunk[i] for i in positions], self.preprocessing).to(self.device)
                with torch.inference_mode(), hardware.autocast(self.device, self.precision):
                    each = self.model.predict(batch, least=threshold)
                found.update(zip(positions, each, strict=True))
            yield from (found[position] for position in range(len(chunk)))

    def _frame(self, rgb: Picture, depth: Picture | None) -> Frame:
        file = Path(rgb) if isinstance(rgb, str | Path) else None
        pixels = read_rgb(file) if file else _colour(rgb)
        size = pixels.shape[0], pixels.shape[1]
        metres = None
        if self.preprocessing.channels == "rgbz":
            if depth is None:
                warnings.warn(NO_DEPTH, stacklevel=1)
            elif isinstance(depth, str | Path):
                how = self.checkpoint.depth_reading(DepthSettings())
                metres = read_depth(DepthFile(Path(depth), **how), size, file)
            else:
                metres = depth_from_array(np.asarray(depth), size)
        return Frame.of(Sample(pixels, metres, Instances.of(())), self.preprocessing.size)


def _colour(image: Any) -> np.ndarray:
    if isinstance(image, Image.Image):
        return rgb_of(image)
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise UserError(
            f"An image must be uint8 [H, W, 3], not {pixels.dtype} {list(pixels.shape)}."
        )
    return pixels
