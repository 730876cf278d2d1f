"""LabelMe's JSON, a file for each image."""

import base64
import hashlib
import io
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rgbz.files import cache_folder, replacing
from rgbz.formats.folders import exists
from rgbz.formats.images import opened
from rgbz.formats.label_files import read_json
from rgbz.formats.reading import Entry, Reading, stated_size
from rgbz.formats.shapes import Shape, box_around, ellipse, joined, points
from rgbz.masks import Mask

_NOT_OBJECTS = ("__ignore__", "_background_")


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    for file in files:
        with reading.parsing("LabelMe", file):
            data = read_json(file)
            image = reading.own_image(file, data.get("imagePath"))
            entry = Entry(file, image, [], split=reading.tree.split_of(file))
            entry.size = stated_size(data.get("imageHeight"), data.get("imageWidth"))
            if data.get("imageData") and not exists(image):
                entry.name = reading.tree.relative(image)
                entry.image = _unpacked(base64.b64decode(data["imageData"]), image.name)
            entry.shapes = joined(_shapes(data["shapes"], entry, reading))
            yield entry


def _shapes(drawn: list[dict], entry: Entry, reading: Reading) -> Iterator[tuple[object, Shape]]:
    for position, item in enumerate(drawn, 1):
        shape = Shape(str(item.get("label") or ""), position)
        kind, corners = (
            (item.get("shape_type") or "polygon").strip().lower(),
            points(item["points"]),
        )
        if shape.name in _NOT_OBJECTS:
            reading.note(entry.file, f"{shape.name} region, skipped", f"annotation {position}")
            continue
        if kind == "polygon" or (kind in ("rectangle", "circle", "mask") and len(corners) < 2):
            shape.polygons = [corners]
        elif kind in ("rectangle", "oriented_rectangle", "rotation"):
            shape.box = box_around(corners)
        elif kind == "circle":
            radius = math.dist(corners[0], corners[1])
            shape.polygons = [ellipse(corners[0].tolist(), (radius, radius))]
        elif kind == "mask":
            shape.mask = _mask(item["mask"], corners[0], entry)
        else:
            reading.skipped(entry.file, kind, shape)
            continue
        yield item.get("group_id"), shape


def _mask(encoded: str, corner: np.ndarray, entry: Entry) -> Mask:
    """From a PNG of the window whose top left is `corner`."""
    if entry.size is None:
        raise KeyError("imageHeight")
    with opened(entry.file, io.BytesIO(base64.b64decode(encoded))) as window:
        crop = np.asarray(window.convert("L")) > 0
    return Mask.from_crop(crop, int(corner[0]), int(corner[1]), entry.size)


def _unpacked(data: bytes, name: str) -> Path:
    """A file of the image that LabelMe embedded, for when the original was not kept."""
    path = cache_folder() / "embedded" / hashlib.sha256(data).hexdigest()[:32] / name
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(data)
    return path
