"""What lies behind an object: naming its colour, and hiding it."""

import colorsys

import cv2
import numpy as np

COLOURS = ("blue", "green", "warm", "pale", "grey", "dark")
_HIDDEN = 128
_WORKING_SIDE = 64
_SAMPLES = 128
_PLACE_WEIGHT = 0.25  # Lab units a pixel: sky is best told from nearby sky
_LEAST_CONTRAST = 4  # Lab units


def colour_behind(rgb: np.ndarray, boxes: np.ndarray) -> str:
    """One of COLOURS, for the median of the pixels outside the boxes [N, 4]."""
    behind = rgb[::4, ::4][_outside(boxes / 4, rgb[::4, ::4].shape[:2])]
    hue, saturation, value = colorsys.rgb_to_hsv(*np.median(behind, axis=0) / 255)
    if value < 0.25:
        return "dark"
    if saturation < 0.15:
        return "pale" if value > 0.7 else "grey"
    return "green" if 1 / 6 <= hue < 0.47 else "blue" if 0.47 <= hue < 0.8 else "warm"


def estimated_outline(rgb: np.ndarray, box: np.ndarray) -> np.ndarray:
    """uint8 [S, S] coverage: the part of a box whose colours are not found around it."""
    side = _WORKING_SIDE
    small = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    places = np.indices((side, side), np.float32).transpose(1, 2, 0) * _PLACE_WEIGHT
    outside = _outside(box[None] * side / len(rgb), (side, side))
    around = np.flatnonzero(outside)
    around = around[np.random.default_rng(0).integers(len(around), size=_SAMPLES)]
    points = np.dstack([lab, places]).reshape(-1, 5)
    inner = points[~outside.ravel()]
    nearest = ((points[around] ** 2).sum(axis=1) - 2 * inner @ points[around].T).argmin(axis=1)
    contrast = np.zeros((side, side), np.float32)
    contrast[~outside] = np.linalg.norm((inner - points[around[nearest]])[:, :3], axis=1)
    edge = max(_LEAST_CONTRAST, 0.3 * float(np.quantile(contrast[~outside], 0.95)))
    smooth = cv2.resize(cv2.GaussianBlur(contrast, (0, 0), 0.8), rgb.shape[1::-1])
    return (np.clip(2 * smooth / edge - 1.5, 0, 1) * 255).astype(np.uint8)


def hidden(rgb: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """The picture, with mid grey wherever `coverage`, uint8 [H, W], is not."""
    share = coverage[..., None] / np.float32(255)
    return (rgb * share + _HIDDEN * (1 - share) + 0.5).astype(np.uint8)


def _outside(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """bool [H, W]. The corners always count, since a box may fill the picture."""
    outside = np.ones(shape, bool)
    for x0, y0, x1, y1 in boxes.clip(0):
        outside[int(y0) : int(y1) + 1, int(x0) : int(x1) + 1] = False
    outside[[0, 0, -1, -1], [0, -1, 0, -1]] = True
    return outside
