"""From the mask head's small grids to masks over the original image."""

import cv2
import numpy as np

from rgbz.masks import Mask


def paste(grid: np.ndarray, box: np.ndarray, size: tuple[int, int]) -> Mask:
    """The pixels over one half, once probabilities [M, M] are stretched over a float32 box [4].

    The geometry is torchvision's: a border of zeros, and corners cut to whole pixels. Only the
    box's own window is ever held, so large photos with many objects stay cheap.
    """
    centre, half = (box[2:] + box[:2]) / 2, (box[2:] - box[:2]) / 2 * ((len(grid) + 2) / len(grid))
    (left, top), (right, bottom) = (centre - half).astype(int), (centre + half).astype(int)
    window = cv2.resize(np.pad(grid, 1), (right - left + 1, bottom - top + 1))
    return Mask.from_crop(window > 0.5, left, top, size)
