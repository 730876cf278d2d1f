"""Noise and colour arithmetic for painting skies and backdrops, in linear float32."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

GAMMA = 2.2


def linear(levels: ArrayLike) -> np.ndarray:
    """Light from display levels of 0 to 255."""
    return (np.asarray(levels, np.float32).clip(0, None) / 255) ** GAMMA


def shade_of(code: str, rng: np.random.Generator, spread: float = 8) -> np.ndarray:
    """[3]: a colour near the one written as rrggbb."""
    levels = np.frombuffer(bytes.fromhex(code), np.uint8)
    return linear(levels * rng.lognormal(0, spread / 100) + rng.normal(0, spread / 2, 3))


def any_colour(rng: np.random.Generator, count: int = 1) -> np.ndarray:
    """[count, 3]: mostly dull and now and then vivid, as things are."""
    grey, vivid = rng.uniform(20, 240, (count, 1)), rng.uniform(0, 255, (count, 3))
    return linear(grey + (vivid - grey) * rng.random((count, 1)) ** 3)


def fractal(
    size: tuple[int, int], cell: float, roughness: float, rng: np.random.Generator
) -> np.ndarray:
    """[h, w] of variance near 1, with blobs `cell` pixels wide and each half as wide in turn.

    Each scale is `roughness` times as strong as the last: 0.4 is smooth, and 1 is gritty.
    It tiles without a seam if its sides and `cell` are powers of two.
    """
    octaves = int(np.log2(max(cell, 1)))
    strengths = roughness ** np.arange(octaves + 1)
    field: np.ndarray = np.zeros([-(-side // 2**octaves) for side in size], np.float32)
    for octave, strength in enumerate(strengths):
        if octave:
            wrapped = cv2.copyMakeBorder(field, 2, 2, 2, 2, cv2.BORDER_WRAP)
            field = cv2.resize(wrapped, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)[4:-4, 4:-4]
        if strength > 0.02:
            field += (rng.random(field.shape, np.float32) - 0.5) * float(strength)
    return field[: size[0], : size[1]] * float(4 / np.linalg.norm(strengths))


def looked_up(texture: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The texture, repeated without end, at these pixel positions."""
    height, width = texture.shape[:2]
    x, y = (v - np.floor(v / side) * side for v, side in ((x, width), (y, height)))
    x, y = (v.astype(np.float32, copy=False) for v in (x, y))
    return cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def filled(size: tuple[int, ...], colour: ArrayLike) -> np.ndarray:
    """[h, w, 3] of one colour."""
    return np.repeat(np.tile(np.asarray(colour, np.float32), (1, size[1], 1)), size[0], axis=0)


def blend(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    """[h, w, 3]: `share` [h, w] of one image or colour, cut to 0..1, and the rest of another."""
    share = share.clip(0, 1).astype(np.float32, copy=False)
    under, over = (filled(share.shape, c) if c.ndim == 1 else c for c in (under, over))
    return cv2.blendLinear(under, over, 1 - share, share)


def over(colour: np.ndarray, opacity: np.ndarray, under: np.ndarray) -> np.ndarray:
    """Premultiplied `colour` [h, w, 3] laid on an image.

    Edges are mixed in display levels, as they are when a photo is scaled down. Mixed as light,
    a thin dark wing would all but vanish into a bright sky.
    """
    opacity = opacity.clip(0, 1)
    levels = np.sqrt(dimmed(colour, opacity).clip(0)) + dimmed(np.sqrt(under), 1 - opacity)
    return levels * levels


def dimmed(image: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """[h, w, 3] times a gain [h, w]."""
    return image * cv2.merge([gain.astype(np.float32, copy=False)] * 3)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma > 0.25 else image
