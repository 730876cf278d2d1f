"""Objects as label files draw them, and the checks that make them fit to train on."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from hotcoco import mask as rle_codec
from numpy.typing import ArrayLike

from rgbz.masks import Mask

Box = tuple[float, float, float, float]
Report = Callable[[str, str], None]
UNNAMED = "object"


@dataclass(slots=True)
class Shape:
    """One object, unchecked.

    Attributes:
        name: its class, as spelt in the file.
        number: how the file tells it from others, for messages: an id, a line or a position.
        box: x0, y0, x1, y1, if stated.
        polygons: each float64 [K, 2].
        sound: whether its box and mask were measured from pixels, and so need no checks.
    """

    name: str
    number: object
    box: Box | None = None
    polygons: Sequence[np.ndarray] = ()
    mask: Mask | None = None
    crowd: bool = False
    area: float | None = None
    sound: bool = False


def points(values: ArrayLike) -> np.ndarray:
    """float64 [K, 2] from pairs, or from x, y, x, y."""
    return np.array(values, np.float64).reshape(-1, 2)


def box_around(corners: np.ndarray) -> Box:
    xs, ys = corners.T.tolist()
    return min(xs), min(ys), max(xs), max(ys)


def rotated(offsets: np.ndarray, centre: Sequence[float], radians: float) -> np.ndarray:
    """Points [K, 2] that lie at `offsets` from the centre, turned clockwise on the screen."""
    cos, sin = math.cos(radians), math.sin(radians)
    return offsets @ np.array([[cos, sin], [-sin, cos]]) + centre


def ellipse(centre: Sequence[float], radii: Sequence[float], radians: float = 0) -> np.ndarray:
    """An outline [K, 2] that strays from the curve by under a tenth of a pixel."""
    quarter = math.ceil(2 * math.sqrt(min(max(*map(abs, radii), 16), 1e5)))
    angles = np.linspace(0, 2 * np.pi, 4 * quarter, endpoint=False)
    outline = rotated(np.stack([np.cos(angles), np.sin(angles)], 1) * radii, centre, radians)
    return outline.round(3)


def joined(parts: Iterable[tuple[object, Shape]]) -> list[Shape]:
    """Make one object of the shapes that share a class and a group. None is no group."""
    groups: dict[object, list[Shape]] = {}
    for position, (group, shape) in enumerate(parts):
        key = position if group is None else (group, shape.name.strip().casefold())
        groups.setdefault(key, []).append(shape)
    return [shapes[0] if len(shapes) == 1 else _union(shapes) for shapes in groups.values()]


def _union(shapes: list[Shape]) -> Shape:
    polygons = [polygon for shape in shapes for polygon in shape.polygons]
    masks = [shape.mask for shape in shapes if shape.mask is not None]
    boxes = [shape.box for shape in shapes if shape.box]
    whole = Shape(shapes[0].name, shapes[0].number, polygons=polygons)
    whole.mask = _merged(masks) if masks else None
    if boxes:
        extents: list[ArrayLike] = [*boxes, *polygons, *(mask.box for mask in masks)]
        whole.box = box_around(np.concatenate([points(extent) for extent in extents]))
    return whole


def _merged(masks: Sequence[Mask]) -> Mask:
    return Mask.from_rle(rle_codec.merge([dict(mask.rle) for mask in masks]))


def fitted(shape: Shape, size: tuple[int, int], report: Report) -> tuple[Box, Mask | None] | None:
    """A shape's box, inside the image, and its mask. None if nothing of it is left.

    `report(kind, detail)` hears of all that is changed. A sound shape is left exactly as it is.
    """
    if shape.sound and shape.box:
        return shape.box, shape.mask
    height, width = size
    mask = _mask(shape, size, report) if shape.polygons or shape.mask is not None else None
    box = shape.box
    if mask is not None and not (box and box[0] < box[2] and box[1] < box[3]):
        if mask.polygons and _is_roomy(mask.polygons[0], size):
            box = box_around(np.concatenate(mask.polygons))
        elif mask.area:
            box = box_around(np.concatenate(mask.polygons) if mask.polygons else points(mask.box))
        else:
            box = None
        if box and shape.box:
            report("box with no area, taken from the mask", _about(shape))
    if box is None or not math.isfinite(sum(box)):
        report("object with no area, skipped", _about(shape))
        return None
    x0, y0, x1, y1 = box
    if 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height:
        return box, mask
    inside = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
    where = f"{_about(shape)} spans ({x0:g}, {y0:g}) to ({x1:g}, {y1:g}) in {width} x {height}"
    if x0 >= x1 or y0 >= y1:
        report("object with no area, skipped", where)
        return None
    if inside[0] >= inside[2] or inside[1] >= inside[3]:
        report("object outside the image, skipped", where)
        return None
    if max(-x0, -y0, x1 - width, y1 - height) > 0.5:  # less is rounding
        report("box partly outside the image, clipped", where)
    return inside, mask


def _mask(shape: Shape, size: tuple[int, int], report: Report) -> Mask | None:
    reach = 200 * max(size) ** 2
    polygons = []
    for polygon in shape.polygons:
        if len(polygon) < 3:
            report("polygon of under three points, skipped", _about(shape))
        elif not np.vdot(polygon, polygon) < reach * len(polygon):  # NaN fails this too
            report("polygon far outside the image, skipped", _about(shape))
        else:
            polygons.append(polygon)
    drawn = Mask(size, None, polygons) if polygons else None
    if shape.mask is None:
        return drawn
    if shape.mask.size != size:
        found = f"{shape.mask.size[1]} x {shape.mask.size[0]}"
        raise ValueError(f"the mask of {_about(shape)} is {found}, which its image is not")
    if drawn is not None:
        return _merged([shape.mask, drawn])
    if not shape.mask.area:
        report("empty mask, skipped", _about(shape))
        return None
    return shape.mask


def _is_roomy(polygon: np.ndarray, size: tuple[int, int]) -> bool:
    """Whether it surely covers a pixel, which saves rasterising it to find out."""
    inside = np.minimum(np.maximum(polygon, 0), size[::-1]).astype(np.float32)
    return cv2.contourArea(inside) > cv2.arcLength(inside, closed=True)


def _about(shape: Shape) -> str:
    return f"annotation {shape.number} ({shape.name})"
