"""CVAT's XML for images, version 1.1."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from rgbz.errors import UserError
from rgbz.formats.folders import split_in
from rgbz.formats.label_files import identifier, read_xml, whole
from rgbz.formats.limits import MAX_PIXELS
from rgbz.formats.reading import Entry, Reading, stated_size
from rgbz.formats.shapes import Shape, box_around, ellipse, joined, points, rotated
from rgbz.masks import Mask


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    for file in files:
        with reading.parsing("CVAT", file):
            root = read_xml(file)
            if root.find("track") is not None:
                raise UserError(f"{file} is CVAT for video. Export it as CVAT for images.")
            reading.declare(
                label.findtext("name") or ""
                for label in root.iterfind("meta//labels/label")
                if label.findtext("type") not in ("tag", "points", "polyline", "skeleton")
            )
            for image in root.iterfind("image"):
                yield _entry(image, file, reading)


def _entry(image: Element, file: Path, reading: Reading) -> Entry:
    stated, subset = image.attrib["name"], image.get("subset")
    # A project's export puts each subset's images in a folder of its own.
    path = reading.tree.image(f"{subset}/{stated}", file) if subset else None
    entry = Entry(file, path or reading.listed_image(stated, file), [])
    entry.size = stated_size(image.get("height"), image.get("width"))
    entry.id = identifier(image.attrib["id"]) if "id" in image.attrib else None
    entry.split = (
        split_in(subset or "")
        or split_in(reading.tree.relative(file))
        or reading.tree.split_of(entry.image)
    )
    parts = []
    for position, item in enumerate(image, 1):
        shape = Shape(item.get("label", ""), f"{position} of {stated}")
        if _outline(shape, item, entry.size):
            parts.append((whole(item.get("group_id") or 0) or None, shape))
        else:
            reading.skipped(file, item.tag, shape)
    entry.shapes = joined(parts)
    return entry


def _outline(shape: Shape, item: Element, size: tuple[int, int] | None) -> bool:
    """Fill in the shape's geometry, if it has an area."""

    def numbers(*keys: str) -> list[float]:
        return [float(item.attrib[key]) for key in keys]

    turn = math.radians(float(item.get("rotation") or 0))
    match item.tag:
        case "box":
            x0, y0, x1, y1 = numbers("xtl", "ytl", "xbr", "ybr")
            shape.box = x0, y0, x1, y1
            if turn:
                centre = (x0 + x1) / 2, (y0 + y1) / 2
                offsets = points([x0, y0, x1, y0, x1, y1, x0, y1]) - centre
                shape.box = box_around(rotated(offsets, centre, turn))
        case "polygon":
            pairs = item.attrib["points"].split(";")
            shape.polygons = [points([pair.split(",") for pair in pairs if pair.strip()])]
        case "ellipse":
            shape.polygons = [ellipse(numbers("cx", "cy"), numbers("rx", "ry"), turn)]
        case "mask":
            shape.mask = _mask(item, size)
        case _:
            return False
    return True


def _mask(item: Element, size: tuple[int, int] | None) -> Mask:
    """From run lengths along the rows of a window, starting with the background."""
    left, top, width, height = (whole(item.attrib[k]) for k in ("left", "top", "width", "height"))
    runs = [whole(run.strip()) for run in item.attrib["rle"].split(",")]
    if size is None or min(runs) < 0 or not sum(runs) == width * height <= MAX_PIXELS:
        raise ValueError(f"a {width} x {height} mask has {sum(runs)} pixels, or its image no size")
    window = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
    return Mask.from_crop(window, left, top, size)
