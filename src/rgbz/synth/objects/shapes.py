"""The few surfaces that every object is made of.

Each takes a `paint`: one linear colour [3], or a texture [h, w, 3] to stretch over the surface.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from rgbz.synth.geometry import Material, Part, transformed

X, Y, Z = np.eye(3)


def vectors(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> np.ndarray:
    """[..., 3] from coordinates that broadcast together."""
    points = np.empty((*np.broadcast(x, y, z).shape, 3))
    points[..., 0], points[..., 1], points[..., 2] = x, y, z
    return points


def unit(directions: np.ndarray) -> np.ndarray:
    return directions / np.sqrt((directions**2).sum(-1, keepdims=True))


def curve(controls: ArrayLike, count: int = 8) -> np.ndarray:
    """[count, 3]: the Bezier curve from the first of the controls [N, 3] to the last."""
    points, t = np.asarray(controls, float)[:, None], np.linspace(0, 1, count)[:, None]
    while len(points) > 1:
        points = points[:-1] * (1 - t) + points[1:] * t
    return points[0]


def sheet(
    points: ArrayLike,
    paint: ArrayLike,
    material: Material = "matte",
    smooth: bool = True,
    uv: np.ndarray | None = None,
) -> Part:
    """The surface through a grid of points [R, C, 3]. A texture's rows and columns follow the
    grid's, unless `uv` [R, C, 2] places it."""
    points, paint = np.asarray(points, np.float32), np.asarray(paint, np.float32)
    faces, even_uv = _grid(*points.shape[:2])
    vertices = points.reshape(-1, 3)
    colours = np.empty_like(vertices)
    if paint.ndim == 1:
        colours[:] = paint
        return Part(vertices, faces, colours, material, smooth)
    colours[:] = paint[len(paint) // 2].mean(0)
    uv = even_uv if uv is None else uv.reshape(-1, 2).astype(np.float32)
    return Part(vertices, faces, colours, material, smooth, uv, paint)


def tube(
    path: ArrayLike,
    radii: ArrayLike,
    paint: ArrayLike,
    material: Material = "matte",
    sides: int = 8,
    tall: float = 1.0,
    square: float = 0.0,
) -> Part:
    """Rings of `radii` (one, or [N]) around a path [N, 3]; the ends are as open as the radii.

    On a level path, a ring is `tall` times as high as wide, and a texture's columns run from the
    belly over the back to the belly; its rows run along the path. `square` goes from 0, a round
    ring, towards 1, a square one.
    """
    path = np.asarray(path, float)
    steps = path[1:] - path[:-1]
    tangents = unit(np.concatenate([steps[:1], steps[1:] + steps[:-1], steps[-1:]]))
    # A ring's "up" must come from an axis that the path never runs along.
    slopes = np.abs(tangents).max(0)
    axis = 1 if slopes[1] < 0.9 else slopes.argmin()
    up = unit((X, Y, Z)[axis] - tangents * tangents[:, axis, None])
    left = up[:, [1, 2, 0]] * tangents[:, [2, 0, 1]] - up[:, [2, 0, 1]] * tangents[:, [1, 2, 0]]
    across, above = _ring(sides, square)
    # A ring of no size would leave faces of no area, which have no normal.
    radii = np.maximum(radii, 0.01 * np.max(radii)).reshape(-1, 1, 1)
    points = path[:, None] + radii * (across * left[:, None] + above * tall * up[:, None])
    uv = None
    if np.ndim(paint) == 3:
        run = np.r_[0, np.linalg.norm(steps, axis=1).cumsum()]
        uv = vectors(np.linspace(0, 1, sides + 1), run[:, None] / run[-1], 0)[..., :2]
    return sheet(points, paint, material, uv=uv)


def rod(start: ArrayLike, end: ArrayLike, radius: ArrayLike, paint: ArrayLike) -> Part:
    """A thin, straight strut of one radius, or of one for each end."""
    return tube(np.array([start, end]), radius, paint, sides=5)


def blob(
    centre: ArrayLike,
    radii: ArrayLike,
    paint: ArrayLike,
    material: Material = "matte",
    square: float = 0.0,
    sides: int = 10,
) -> Part:
    """An ellipsoid with half-sizes `radii` (one, or [3]); a rounded box as `square` nears 1."""
    return sheet(_ball(sides, square) * np.asarray(radii) + np.asarray(centre), paint, material)


def box(centre: ArrayLike, size: ArrayLike, paint: ArrayLike, material: Material = "matte") -> Part:
    """An upright box with whole sides `size` (one, or [3])."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    x, z = corners.T[:, None] * np.array([1e-3, 1, 1, 1e-3])[:, None]
    points = vectors(x, np.array([1, 1, -1, -1])[:, None], z) / 2
    return sheet(points * np.asarray(size) + np.asarray(centre), paint, material, smooth=False)


def aerofoil(
    leading: ArrayLike,
    chords: ArrayLike,
    paint: ArrayLike,
    material: Material = "matte",
    thickness: ArrayLike = 0.1,
    camber: float = 0.0,
) -> Part:
    """A wing or fin that trails towards -Z from its leading edge [N, 3], by `chords` [N].

    Thickness (one, or [N]) and camber are shares of the chord. A texture's rows run from root to
    tip; its columns from the trailing edge over the top to the leading edge, and back beneath.
    """
    leading = np.asarray(leading, float)
    span = np.gradient(leading, axis=0)
    normal = unit(vectors(-span[:, 1], span[:, 0], 0))[:, None]
    back = np.array([1, 0.65, 0.3, 0.08, 0, 0.08, 0.3, 0.65, 1])
    bulge = np.array([0.01, 0.32, 0.5, 0.33, 0, -0.33, -0.5, -0.32, -0.01])
    lift = bulge * np.reshape(thickness, (-1, 1)) + camber * 4 * back * (0.8 - back)
    section = lift[..., None] * normal - back[:, None] * Z
    points = leading[:, None] + np.reshape(chords, (-1, 1, 1)) * section
    run = np.r_[0, np.linalg.norm(np.diff(leading[:, :2], axis=0), axis=1).cumsum()]
    uv = vectors(0.5 - back * np.sign(bulge) / 2, run[:, None] / run[-1], 0)[..., :2]
    return sheet(points, paint, material, uv=uv)


def mirrored(parts: Sequence[Part]) -> list[Part]:
    """The parts, and their reflections on the other side of X = 0."""
    return [*parts, *transformed(parts, scale=(-1, 1, 1))]


def unlabelled(parts: Iterable[Part]) -> list[Part]:
    return [replace(part, labelled=False) for part in parts]


def merged(parts: Iterable[Part]) -> list[Part]:
    """The same surfaces in as few parts as can be, since a renderer pays for each."""
    alike = defaultdict(list)
    for part in parts:
        alike[part.material, part.smooth, id(part.texture), part.labelled].append(part)
    return [_joined(group) for group in alike.values()]


def _joined(parts: list[Part]) -> Part:
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]], dtype=np.uint32)
    uvs = [part.uv for part in parts if part.uv is not None]
    return replace(
        parts[0],
        vertices=np.concatenate([part.vertices for part in parts]),
        faces=np.concatenate([part.faces + n for part, n in zip(parts, starts, strict=True)]),
        colours=np.concatenate([part.colours for part in parts]),
        uv=np.concatenate(uvs) if uvs else None,
    )


@cache
def _grid(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = corner + np.array([0, columns, 1, 1, columns, columns + 1])
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), -1)
    return faces.reshape(-1, 3).astype(np.uint32), uv.reshape(-1, 2).astype(np.float32)


@cache
def _ring(sides: int, square: float) -> np.ndarray:
    """[2, sides + 1, 1]: across and above, from the bottom round to the bottom."""
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    circle = np.stack([np.sin(angle), -np.cos(angle)]).round(9)
    return (np.sign(circle) * np.abs(circle) ** (1 - square))[..., None]


@cache
def _ball(sides: int, square: float) -> np.ndarray:
    across, above = _ring(sides, square)[..., 0]
    radius, along = _ring(2 * (sides // 2 + 1), square)[:, : sides // 2 + 2]
    radius = np.maximum(radius, 0.01)
    return vectors(radius * across, radius * above, -along)
