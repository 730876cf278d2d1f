"""Frames to a batch: the one preprocessing that training, evaluation and prediction share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from rgbz.batch import Batch, Targets
from rgbz.data.frames import Frame
from rgbz.data.settings import Preprocessing

# ImageNet's for colour. Depth keeps 0 at 0, so that having none adds nothing to the colour.
MEAN = (0.485, 0.456, 0.406, 0.0)
STD = (0.229, 0.224, 0.225, 0.25)
STRIDE = 32
_SHADES = [(np.arange(256, dtype=np.float32) / 255 - MEAN[c]) / STD[c] for c in range(3)]


def encode_depth(depth: np.ndarray, preprocessing: Preprocessing) -> np.ndarray:
    """Metres [H, W] to the fourth channel, in which near is large and missing is farthest of all.

    By default nearness is m / (m + z), with m the image's median, which is free of units and
    unmoved by outliers. With a range, it falls in a straight line from 1 at near to 0 at far.
    """
    known = depth > 0
    if not known.any():
        return np.zeros_like(depth)
    if preprocessing.depth_range is not None:
        near, far = preprocessing.depth_range
        return np.clip((far - depth) / (far - near), 0, 1) * known
    median = np.median(depth[known])
    nearness = median / (median + depth) * known
    # A level that all pixels share tells nothing, and would drown the depth filter's gradient.
    return 2 * (nearness - nearness.mean()) if preprocessing.depth_centred else nearness


def collate(
    frames: Sequence[Frame], preprocessing: Preprocessing, indices: Sequence[int] = ()
) -> Batch:
    sizes = np.array([frame.shape for frame in frames])
    height, width = _canvas(sizes.max(0))
    with_depth = preprocessing.channels == "rgbz"
    pixels = np.zeros((len(frames), height, width, 3 + with_depth), np.float32)
    for canvas, frame in zip(pixels, frames, strict=True):
        window = canvas[: frame.shape[0], : frame.shape[1]]
        for channel, shade in enumerate(_SHADES):
            window[..., channel] = shade[frame.rgb[..., channel]]
        if with_depth and frame.depth is not None:
            window[..., 3] = encode_depth(frame.depth, preprocessing) / STD[3]
    return Batch(
        torch.from_numpy(pixels).permute(0, 3, 1, 2),
        torch.from_numpy(sizes).float(),
        [frame.original for frame in frames],
        _targets(frames, height, width),
        list(indices),
    )


def alike(shapes: Iterable[tuple[int, int]], most: int) -> list[list[int]]:
    """Positions in batches of at most `most`, each of images that need the same canvas.

    Padding reaches into the features, so this keeps an image's detections free of its company.
    """
    groups = defaultdict(list)
    for position, shape in enumerate(shapes):
        groups[_canvas(shape)].append(position)
    return [g[start : start + most] for g in groups.values() for start in range(0, len(g), most)]


def _canvas(shape: Iterable[int]) -> tuple[int, int]:
    height, width = (-(-int(length) // STRIDE) * STRIDE for length in shape)
    return height, width


def _targets(frames: Sequence[Frame], height: int, width: int) -> Targets:
    objects = max(1, *((~frame.crowd).sum() for frame in frames))
    boxes = np.zeros((len(frames), objects, 4), np.float32)
    labels = np.zeros((len(frames), objects), np.int64)
    rows = np.full((len(frames), objects), -1, np.int64)
    masks = np.zeros((sum(len(frame.masks) for frame in frames), height, width), np.uint8)
    crowds = np.zeros((len(frames), max(frame.crowd.sum() for frame in frames), 4), np.float32)
    first = 0
    for i, frame in enumerate(frames):
        real = ~frame.crowd & (frame.boxes[:, 2:] > frame.boxes[:, :2]).all(1)
        count = real.sum()
        boxes[i, :count], labels[i, :count] = frame.boxes[real], frame.labels[real] + 1
        rows[i, :count] = np.where(frame.mask_rows < 0, -1, frame.mask_rows + first)[real]
        crowds[i, : frame.crowd.sum()] = frame.boxes[frame.crowd]
        masks[first : first + len(frame.masks), : frame.shape[0], : frame.shape[1]] = frame.masks
        first += len(frame.masks)
    return Targets(*map(torch.from_numpy, (boxes, labels, rows, masks, crowds)))
