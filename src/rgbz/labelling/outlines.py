"""Dale's automatic labelling (2020, 3.2.1): an adaptive threshold on depth, then no holes."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage

from rgbz.formats.depth import read_depth
from rgbz.masks import Mask
from rgbz.sample import Record

_JPEG_RINGING = 0.15  # of the brightest value
_MOST_OF_THE_BORDER = 0.2  # that objects may cover; more is a floor or a wall
_SPECK = 0.02  # of the largest object's area


def outlines_of(record: Record, sensitivity: float) -> list[Mask] | None:
    """The objects in a record's depth map, as `outlines` finds them."""
    file = record.depth
    assert file
    if file.kind == "nearness":  # already as Dale's maps were, so take the values as stored
        nearness = read_depth(replace(file, kind="distance"), record.size, record.image)
    else:
        depth = read_depth(file, record.size, record.image)
        nearness = np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0)
    is_lossy = file.path.suffix.lower() in (".jpg", ".jpeg")
    return outlines(nearness, sensitivity, _JPEG_RINGING if is_lossy else 0)


def outlines(nearness: np.ndarray, sensitivity: float = 0.6, noise: float = 0) -> list[Mask] | None:
    """Each object's mask, largest first; None unless the backdrop is empty or evenly far.

    Args:
        nearness: float32 [H, W], larger for nearer, 0 where there is nothing.
        sensitivity: as in MATLAB's `adaptthresh`.
        noise: the share of the brightest value below which a pixel is taken for backdrop.
    """
    border = _border(nearness)
    backdrop = np.median(border)
    unevenness = 8 * np.median(np.abs(border - backdrop))  # over 5 sigma, for a sensor's noise
    brightness = nearness - backdrop
    peak = brightness.max()
    black = max(unevenness, noise * peak)
    # An object must stand well clear of the backdrop's own range, and the backdrop be one surface.
    off_level = np.abs(border - backdrop) > black
    if unevenness > min(peak / 2, backdrop / 10) or off_level.mean() > _MOST_OF_THE_BORDER:
        return None
    raised = brightness > black
    brightness = np.where(raised, brightness, 0).astype(np.float64)
    return _objects(ndimage.binary_fill_holes(raised & _above_mean(brightness, sensitivity)))


def _border(pixels: np.ndarray) -> np.ndarray:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _above_mean(brightness: np.ndarray, sensitivity: float) -> np.ndarray:
    """MATLAB's threshold: (1.6 - sensitivity) times the mean over an eighth of the frame.

    That keeps an object's rim, and what the rim encloses is filled later. MATLAB repeats the
    frame's edge outwards; black there closes the rim of an object that the edge cuts.
    """
    window = [2 * (side // 16) + 1 for side in brightness.shape[::-1]]
    mean = cv2.blur(brightness, window, borderType=cv2.BORDER_CONSTANT)
    return brightness >= (1.6 - sensitivity) * mean * (1 - 1e-9)


def _objects(solid: np.ndarray) -> list[Mask]:
    """Thin struts and tails break up, so pieces within a 16th of the frame are one object."""
    reach = max(solid.shape) // 16 + 1
    near = cv2.dilate(solid.view(np.uint8), np.ones((reach, reach), np.uint8))
    count, ids = cv2.connectedComponents(near)
    ids[~solid] = 0
    areas = np.bincount(ids[solid], minlength=count)
    return [
        Mask.from_array(ids == number)
        for number in np.argsort(-areas, kind="stable")
        if areas[number] > _SPECK * areas.max()
    ]
