"""Backdrops cut from photos and from HDR panoramas."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from rgbz.errors import UserError
from rgbz.formats.images import read_rgb
from rgbz.synth import tracer
from rgbz.synth.backdrops import facing, wall
from rgbz.synth.backgrounds import Photo
from rgbz.synth.landscape import Canvas
from rgbz.synth.paint import blend, blurred, linear
from rgbz.synth.scene import Camera, Light

_LEVELS = linear(np.arange(256))


def photo_backdrop(photo: Photo, size: tuple[int, int], rng: np.random.Generator) -> Canvas:
    """A random crop, hung on a slanting wall."""
    pixels = _pixels(photo, max(size))
    fit = min(pixels.shape[0] / size[0], pixels.shape[1] / size[1]) * rng.uniform(0.55, 1)
    height, width = (max(int(side * fit), 1) for side in size)
    top, left = rng.integers(np.subtract(pixels.shape[:2], (height, width)) + 1)
    crop = pixels[top : top + height, left : left + width][:, :: rng.choice([1, -1])]
    crop = cv2.resize(
        crop, size[::-1], interpolation=cv2.INTER_AREA if fit > 1 else cv2.INTER_CUBIC
    )
    return Canvas(cv2.LUT(crop, _LEVELS), wall(size, rng))


def panorama_light(path: Path, bearing: float) -> Light:
    """The panorama's light, for a camera that looks along -Z but faces `bearing` within it."""
    sky = cv2.resize(read_panorama(path), (128, 64), interpolation=cv2.INTER_AREA)
    return Light(sunlight=np.zeros(3), sky=np.roll(sky, -round(bearing / np.pi * 64), axis=1))


def panorama_backdrop(
    path: Path, bearing: float, camera: Camera, rng: np.random.Generator
) -> tuple[Canvas, float]:
    """A view near `bearing`, on level ground; and how many pixels its enlargement blurs it by."""
    sky = read_panorama(path)
    camera = facing(camera, rng.uniform(0.5, 1.1), bearing + rng.normal(0, 0.4))
    x, y, z = camera.rays()
    step = len(sky) / np.pi
    columns = np.arctan2(x, -z) % (2 * np.pi) * step - 0.5
    rows = (np.arctan2(np.hypot(x, z), y) * step - 0.5).clip(0, len(sky) - 1)
    colour = cv2.remap(sky, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    depth = (y < 0) / np.maximum(-y, np.float32(0.003))
    return Canvas(colour.clip(0, 4), depth), 0.45 * camera.focal / step


@lru_cache(maxsize=64)
def _pixels(photo: Photo, longest: int) -> np.ndarray:
    """uint8 [h, w, 3], no larger than its crops need, with its holes filled."""
    pixels = read_rgb(photo.path, photo.upright)
    if (shrink := 1.6 * longest / min(pixels.shape[:2])) < 1:
        pixels = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    if not photo.holes:
        return pixels
    height, width = pixels.shape[:2]
    holes = np.zeros((height, width), np.float32)
    for box in np.array(photo.holes) * (width, height, width, height):
        # Boxes are often drawn a little tight, and a wing tip left behind would go unlabelled.
        margin = 4 + 0.08 * (box[2:] - box[:2])
        x0, y0, x1, y1 = np.concatenate([box[:2] - margin, box[2:] + margin]).clip(0).astype(int)
        holes[y0:y1, x0:x1] = 1
    small, gaps = (cv2.resize(a, (64, 64), interpolation=cv2.INTER_AREA) for a in (pixels, holes))
    patch = cv2.inpaint(small, (gaps > 0).view(np.uint8), 3, cv2.INPAINT_TELEA)
    patch = cv2.resize(blurred(patch, 1).astype(np.float32), (width, height))
    return blend(pixels.astype(np.float32), patch, 2 * blurred(holes, 3)).round().astype(np.uint8)


@lru_cache(maxsize=8)
def read_panorama(path: Path) -> np.ndarray:
    """float32 [h, 2h, 3], exposed so that the sky looks bright."""
    sky = np.nan_to_num(tracer.read_radiance(path), posinf=0).clip(0)
    height, width = sky.shape[:2]
    if abs(width - 2 * height) > 1 or not sky[: height // 2].any():
        raise UserError(
            f"{path} is not a panorama of a sky. Give one by latitude and longitude, twice as "
            "wide as it is high."
        )
    height = min(height, 2048)
    sky = cv2.resize(sky, (2 * height, height), interpolation=cv2.INTER_AREA)
    above = sky[: height // 2]
    return sky * np.float32(0.5 / np.percentile(above[above > 0], 70))
