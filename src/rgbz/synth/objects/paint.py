"""Colours [3] and textures [h, w, 3], all as linear albedo: liveries, prints and grain."""

import colorsys

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike


def linear(srgb: ArrayLike) -> np.ndarray:
    """Linear values from sRGB ones, both from 0 to 1."""
    value = np.asarray(srgb, np.float32)
    return np.where(value < 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def colour(code: str) -> np.ndarray:
    """From sRGB in hex, such as "ff8000"."""
    return linear(np.array(list(bytes.fromhex(code))) / 255)


WHITE, BLACK, GREY, GLASS = map(colour, ("ececea", "1c1c1e", "8c8f93", "161c26"))
_DYES = "d8202a d8202a f07818 e8a020 f5cd1e f5cd1e 2a9a44 18a0c8 1c50b4 16265e 6a2c91 e0408c"
_RAINBOW = "d8202a f07818 f5cd1e 2a9a44 1c70c4 6a2c91"


def one_of(rng: Generator, codes: str) -> np.ndarray:
    """A shade near one of the hex colours, which are parted by spaces."""
    choices = codes.split()
    shade = colour(choices[rng.integers(len(choices))])
    return np.minimum(shade * rng.uniform(0.8, 1.12) * rng.uniform(0.96, 1.04, 3), 0.9)


def vivid(rng: Generator) -> np.ndarray:
    """A paint or dye: mostly one of the usual ones, sometimes any hue at all."""
    if rng.random() < 0.75:
        return one_of(rng, _DYES)
    return linear(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.3, 0.95), rng.uniform(0.4, 0.92)))


def palette(rng: Generator) -> np.ndarray:
    """[2 to 6, 3]: the colours of one piece of sewn cloth."""
    if rng.random() < 0.15:
        return np.array([one_of(rng, code) for code in _RAINBOW.split()])
    colours = [vivid(rng) for _ in range(rng.choice([2, 2, 3, 3, 4, 5]))]
    if rng.random() < 0.55:
        colours[0] = one_of(rng, "ececea ececea e8dcc0")
    if rng.random() < 0.3:
        colours[1] = BLACK
    faded = rng.uniform(0.05, 0.35) if rng.random() < 0.35 else 0
    return rng.permutation(colours) * (1 - faded) + faded * colour("d8c8b0")


def canvas(height: int, width: int, ground: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A plain texture, and how far across and down it each texel is [h, w], from 0 to 1."""
    down, across = np.indices((height, width), np.float32) + 0.5
    return np.full((height, width, 3), ground, np.float32), across / width, down / height


def noise(rng: Generator, shape: tuple[int, ...], cells: tuple[int, int]) -> np.ndarray:
    """[h, w] from -1 to 1: smooth blotches, so many down and across. It tiles without a seam."""

    def blend(size: int, count: int) -> np.ndarray:
        gap = np.abs(np.arange(size)[:, None] * count / size - np.arange(count))
        weights = 1 + np.cos(np.pi * np.minimum(np.minimum(gap, count - gap), 1))
        return weights / weights.sum(1, keepdims=True)

    return blend(shape[0], cells[0]) @ rng.uniform(-1, 1, cells) @ blend(shape[1], cells[1]).T


def mottled(
    rng: Generator, texture: np.ndarray, depth: float, cells: tuple[int, int]
) -> np.ndarray:
    """The texture, lighter and darker in blotches by up to `depth`."""
    shade = 1 + depth * noise(rng, texture.shape, cells)
    return np.clip(texture * shade[..., None], 0, 0.92).astype(np.float32)


def letter(rng: Generator, patch: np.ndarray, ink: np.ndarray) -> None:
    """Fill a view [h, w, 3] of a texture with a row of marks that pass for a name."""
    count = rng.integers(3, 9)
    glyphs = rng.random((5, count, 5)) < np.array([0.9, 0.9, 0.9, 0.6, 0])
    glyphs[1::2, :, 1:3] = False
    glyphs[::2, :, 2] = glyphs[::2, :, 1] = rng.random((3, count)) < 0.65
    height, width = patch.shape[:2]
    rows, columns = np.arange(height) * 5 // height, np.arange(width) * count * 5 // width
    patch[glyphs.reshape(5, -1)[rows][:, columns]] = ink


def panels(rng: Generator, rows: int, columns: int) -> np.ndarray:
    """[rows, columns, 3]: the colour of each panel in a patchwork."""
    colours = palette(rng)
    row, column = np.indices((rows, columns))
    wide, high, tooth = rng.integers(1, 4), rng.integers(1, 5), rng.integers(1, 4)
    designs = (
        column // wide,
        column // wide + (np.abs(row / rows - 0.45) < 0.15),
        row // high,
        rng.integers(len(colours), size=rows)[row],
        (row + column) // wide,
        row // high + column // wide,
        (row + np.abs(column % (2 * tooth) - tooth)) // high,
        rng.integers(len(colours), size=(rows, columns)),
        (row * len(colours) + rng.integers(rows, size=(rows, columns))) // (rows + 2),
        row > rows * rng.uniform(0.7, 0.9),
        np.abs(row / rows - rng.uniform(0.3, 0.6)) < rng.uniform(0.04, 0.15),
    )
    return colours[designs[rng.integers(len(designs))].astype(int) % len(colours)]


def cloth(rng: Generator, size: int = 64) -> np.ndarray:
    """A sail's bold print, alike to left and right, with its nose at the top."""
    colours = palette(rng)
    _, across, down = canvas(size, size, WHITE)
    out, bands = np.abs(2 * across - 1), rng.uniform(2, 7)
    blots = noise(rng, out.shape, tuple(rng.integers(3, (9, 12))))
    designs = (
        out * bands,
        down * bands,
        (down + rng.uniform(-1, 1) * out + 1) * bands,
        (down + rng.uniform(-1, 1) * out**2 + 1) * bands / 2,
        np.arctan2(out, down - rng.uniform(-0.1, 0.5)) * bands / 1.5,
        np.hypot(out, 2 * down - 0.8) * bands,
        (across > 0.5) + (down > 0.35) * rng.choice([1.0, 3.0]),
        (blots + blots[:, ::-1] + 2) * bands / 3,
        (blots + 1) * bands / 2,
        (out > rng.uniform(0.4, 0.8)) + (down < 0.2) * 2.0,
    )
    texture = colours[designs[rng.integers(len(designs))].astype(int) % len(colours)]
    if rng.random() < 0.3:
        letter(rng, texture[size * 3 // 8 : size * 5 // 8, size // 4 : -size // 4], colours[-1])
    return mottled(rng, texture, 0.12, (6, 10))
