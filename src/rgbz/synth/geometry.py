"""Triangle meshes as plain arrays, and rigid motions of them. Metres, Y up, nose towards +Z."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import cos, sin
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

Material = Literal["matte", "gloss", "metal", "fabric", "blur", "water"]


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """A mesh of one material. Both sides of a face can be seen.

    Attributes:
        vertices: float32 [V, 3].
        faces: uint32 [F, 3].
        colours: float32 [V, 3], linear albedo.
        material: "fabric" lets some light through; "blur" is a see-through, spinning rotor.
        smooth: whether normals are blended across the faces that share a vertex.
        uv: float32 [V, 2], where `texture` is looked up: (0, 0) is its top left, and it repeats.
        texture: float32 [h, w, 3], linear albedo, which takes the place of `colours`.
        labelled: False for what is drawn with an object but lies outside its mask and box,
            such as a kite's line.
    """

    vertices: np.ndarray
    faces: np.ndarray
    colours: np.ndarray
    material: Material = "matte"
    smooth: bool = False
    uv: np.ndarray | None = None
    texture: np.ndarray | None = None
    labelled: bool = True


def rotation(heading: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> np.ndarray:
    """[3, 3] from radians: heading turns the nose to +X, pitch lifts it, roll lifts the +X wing."""
    (ch, sh), (cp, sp), (cr, sr) = ((cos(a), sin(a)) for a in (heading, pitch, roll))
    return (
        np.array([[ch, 0, sh], [0, 1, 0], [-sh, 0, ch]])
        @ np.array([[1, 0, 0], [0, cp, sp], [0, -sp, cp]])
        @ np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]])
    )


def transformed(
    parts: Iterable[Part],
    rotation: ArrayLike | None = None,
    offset: ArrayLike = (0, 0, 0),
    scale: ArrayLike = 1.0,
) -> list[Part]:
    """The parts scaled (by one factor, or one an axis), then rotated by [3, 3], then moved."""
    matrix = (np.eye(3) if rotation is None else np.asarray(rotation)) * np.asarray(scale)
    turn, move = matrix.T.astype(np.float32), np.asarray(offset, np.float32)
    return [replace(part, vertices=part.vertices @ turn + move) for part in parts]


def bounds(parts: Sequence[Part]) -> np.ndarray:
    """[2, 3]: the least and the greatest corner of the box around the labelled parts."""
    points = np.concatenate([part.vertices for part in parts if part.labelled])
    return np.stack([points.min(0), points.max(0)])


def centred(parts: Sequence[Part]) -> list[Part]:
    """The parts moved so that the middle of their `bounds` is the origin."""
    return transformed(parts, offset=-bounds(parts).mean(0))
