"""Random changes to training frames. This is the one module that imports albumentations."""

import os
import random
from dataclasses import replace

import numpy as np

from rgbz.data.frames import Frame
from rgbz.data.settings import Augment

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it asks the network for news

import albumentations as A

_LEAST_VISIBLE = 0.25


class Augmenter:
    """Geometry moves colour, depth, masks and boxes together. Colour changes touch colour alone."""

    def __init__(self, settings: Augment) -> None:
        self.settings = settings

    def zoom(self, size: int, rng: np.random.Generator) -> tuple[int, float]:
        """The side and stretch to resize an image to, before it is cropped to what `size` shows."""
        scale = np.exp(rng.uniform(*np.log(sorted(self.settings.scale))))
        return max(1, round(size * scale)), self.settings.stretch ** rng.uniform(-1, 1)

    def __call__(self, frame: Frame, window: tuple[int, int], rng: np.random.Generator) -> Frame:
        """The frame, changed at random and cropped to at most `window` (height, width)."""
        pipeline = self._pipeline(min(window[0], frame.shape[0]), min(window[1], frame.shape[1]))
        # Left alone, each worker would repeat its own sequence, and transforms would fire in step.
        pipeline.set_random_state(rng, random.Random(int(rng.integers(2**63))))
        inputs = {"image": frame.rgb, "bboxes": frame.boxes, "objects": np.arange(len(frame.boxes))}
        if frame.depth is not None:
            inputs["mask"] = frame.depth  # as an image, it would be brightened and blended
        if len(frame.masks):
            inputs["masks"] = frame.masks
        changed = pipeline(**inputs)

        kept = np.asarray(changed["objects"], np.int64)
        rows = frame.mask_rows[kept]
        boxes = np.array(changed["bboxes"], np.float64).reshape(-1, 4)
        masks = changed.get("masks", np.zeros((0, *changed["image"].shape[:2]), np.uint8))
        visible = _areas(boxes) / _areas(frame.boxes[kept])
        reshaped = (visible < 0.999) | (self.settings.rotate > 0)
        for i in np.flatnonzero(reshaped & (rows >= 0)):
            # The box of a cut or turned object is looser than what is left of its mask.
            before, after = frame.masks[rows[i]], masks[rows[i]]
            visible[i] = after.sum() / max(before.sum(), 1)
            boxes[i] = _box_around(after) if after.any() else boxes[i]
        return replace(
            frame,
            rgb=changed["image"],
            depth=changed.get("mask"),
            boxes=boxes,
            labels=frame.labels[kept],
            # A sliver at the edge is too little to name, and is not background either.
            crowd=frame.crowd[kept] | (visible < _LEAST_VISIBLE),
            mask_rows=rows,
            masks=masks,
        )

    def _pipeline(self, height: int, width: int) -> A.Compose:
        settings = self.settings
        turn, jitter = (-settings.rotate, settings.rotate), settings.colour
        return A.Compose(
            [
                A.Rotate(turn, rotate_method="ellipse", p=0.5 * (settings.rotate > 0)),
                A.RandomCrop(height, width),
                A.HorizontalFlip(p=settings.flip),
                A.ColorJitter(
                    jitter, jitter, jitter, settings.hue, p=0.8 * (jitter + settings.hue > 0)
                ),
            ],
            bbox_params=A.BboxParams(
                "pascal_voc", ["objects"], clip=True, filter_invalid_bboxes=True
            ),
            strict=True,
        )


def _areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)


def _box_around(coverage: np.ndarray) -> list[int]:
    """The box of the pixels that are at least half as covered as the fullest."""
    inside = coverage > coverage.max() // 2
    x, y = np.flatnonzero(inside.any(0)), np.flatnonzero(inside.any(1))
    return [x[0], y[0], x[-1] + 1, y[-1] + 1]
