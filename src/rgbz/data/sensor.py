"""Making rendered depth look like a depth camera's."""

import cv2
import numpy as np

_EDGE = 0.1  # neighbouring depths that differ by this share lie on different surfaces


def as_sensed(
    depth: np.ndarray, noise: float, holes: float, rng: np.random.Generator
) -> np.ndarray:
    """Depth [H, W] with grain, ripples, ragged edges and patches that returned nothing.

    `noise` is the most standard deviation, as a share of the distance, and `holes` the most share
    of the image that patches cover. Each image draws its own amounts, from none up to those.
    """
    grain = rng.standard_normal(depth.shape, np.float32)
    error = (grain + _smooth(depth.shape, 8, rng)) * np.float32(rng.uniform(0, noise) / np.sqrt(2))
    sensed = depth * np.exp(error)
    if holes:
        patches = _smooth(depth.shape, 16, rng)
        sensed[patches < np.quantile(patches[::4, ::4], rng.uniform(0, holes))] = 0
        step = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        sensed[(step > _EDGE * depth) & (_smooth(depth.shape, 4, rng) > rng.uniform(0, 2))] = 0
    return sensed


def _smooth(shape: tuple[int, ...], cell: int, rng: np.random.Generator) -> np.ndarray:
    """Noise of about unit spread, in blobs about `cell` pixels across."""
    coarse = rng.standard_normal((shape[0] // cell + 2, shape[1] // cell + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)
