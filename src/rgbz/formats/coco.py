"""COCO's instances files: polygons, both kinds of run lengths, crowds, or boxes alone."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rgbz.errors import UserError
from rgbz.formats.coco_out import FORMAT_VERSION
from rgbz.formats.folders import absolute, exists, split_in
from rgbz.formats.label_files import identifier, read_json, whole
from rgbz.formats.reading import Entry, Reading, stated_size
from rgbz.formats.settings import DepthSettings
from rgbz.formats.shapes import UNNAMED, Box, Shape, points
from rgbz.masks import Mask
from rgbz.sample import DepthFile


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    for file in files:
        with reading.parsing("COCO", file):
            yield from _read_file(file, reading)


def compact(item: dict) -> dict:
    """Shrink an annotation as soon as it is parsed: as Python floats, polygons take gigabytes."""
    if "image_id" not in item or not (drawn := item.get("segmentation")):
        return item
    try:
        if isinstance(drawn, dict):
            size, counts = [whole(side) for side in drawn["size"]], drawn["counts"]
            if not isinstance(counts, str):
                counts = [whole(count) for count in counts]
            item["segmentation"] = Mask.from_rle({"size": size, "counts": counts})
        else:
            parts = drawn if isinstance(drawn[0], list) else [drawn]
            item["segmentation"] = [points(part) for part in parts if part]
    except (TypeError, ValueError, OverflowError) as error:
        about = f"annotation {item.get('id', '')} of image {item['image_id']}"
        raise ValueError(f"{about} has a malformed segmentation ({error})") from error
    return item


def corners(bbox: Any) -> Box:
    """From COCO's x, y, width and height."""
    if len(bbox) != 4:
        raise ValueError(f"bbox {bbox} is not x, y, width and height")
    x, y, width, height = map(float, bbox)
    return x, y, x + width, y + height


def category_names(categories: list[dict]) -> dict[int, str]:
    """Names by id, in the order of the ids."""
    names: dict[int, str] = {}
    for category in categories:
        number, name = (
            whole(category["id"]),
            "" if category["name"] is None else str(category["name"]),
        )
        if names.setdefault(number, name) != name:
            raise ValueError(f"category id {number} is both {names[number]} and {name}")
    return dict(sorted(names.items()))


def _read_file(file: Path, reading: Reading) -> Iterator[Entry]:
    data = read_json(file, compact)
    version = data["info"].get("rgbz_format") if isinstance(data.get("info"), dict) else None
    if version is not None and whole(version) > FORMAT_VERSION:
        raise UserError(
            f"{file} was written by a newer rgbz (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade rgbz."
        )
    reading.is_ours = version is not None
    if "annotations" not in data and "images" in data:
        reading.note(file, "list of images without labels, left out")
        return
    names = category_names(data.get("categories") or [])
    shapes = _shapes(data.pop("annotations"), names)
    used = {shape.name for objects in shapes.values() for shape in objects}
    names = _without_umbrella(names, data.get("categories") or [], used)
    reading.declare(names.values())
    ids = {name: number for number, name in reversed(names.items())}
    split = split_in(reading.tree.relative(file))
    seen = set()
    for image in data["images"]:
        number = identifier(image["id"])
        if number in seen:
            raise ValueError(f"two images have the id {number}, so their objects are mixed up")
        seen.add(number)
        stated = image.get("file_name") or image["coco_url"].split("/", 3)[-1]
        # Our own paths are exact, and a run's folder has overlays under the images' names.
        path = _beside(file, stated) if version is not None else None
        if path is None or (reading.pixels and not exists(path)):
            path = reading.listed_image(stated, file)
        entry = Entry(
            file,
            path,
            shapes.pop(number, []),
            stated_size(image.get("height"), image.get("width")),
            split=split_in(str(image.get("split"))),
            id=number,
            category_ids=ids,
        )
        if version is None:
            entry.split = entry.split or split or reading.tree.split_of(entry.image)
        else:
            _restore(entry, image, reading)
        yield entry
    for number, objects in shapes.items():
        detail = f"annotation {objects[0].number} is of image {number}, which is not listed"
        reading.note(file, "labels without an image, skipped", detail)


def _shapes(annotations: list[dict], names: dict[int, str]) -> dict[int | str, list[Shape]]:
    shapes = defaultdict(list)
    for position, item in enumerate(annotations, 1):
        number = item.get("id", position)
        category = whole(item["category_id"]) if names else None
        if category is not None and category not in names:
            raise ValueError(f"annotation {number} has category {category}, which is not listed")
        bbox, drawn, area = item.get("bbox"), item.get("segmentation"), item.get("area")
        shape = Shape(UNNAMED if category is None else names[category], number)
        shape.box = corners(bbox) if bbox else None
        shape.crowd = item.get("iscrowd") not in (None, 0, "0", "false", "False", "")
        shape.area = float(area) if area is not None and math.isfinite(float(area)) else None
        if isinstance(drawn, Mask):
            shape.mask = drawn
        elif drawn:
            shape.polygons = drawn
        shapes[identifier(item["image_id"])].append(shape)
    return shapes


def _without_umbrella(names: dict[int, str], categories: list, used: set[str]) -> dict[int, str]:
    """Roboflow adds a category 0, named after the project, as the parent of all the real ones."""
    parents = {str(c.get("supercategory")) for c in categories if whole(c["id"]) != 0}
    rest = {number: name for number, name in names.items() if number != 0}
    is_umbrella = parents == {names.get(0)} and (names[0] not in used or names[0] in rest.values())
    return rest if is_umbrella else names


def _beside(file: Path, stated: str) -> Path:
    return absolute(file.parent / stated)


def _restore(entry: Entry, image: dict, reading: Reading) -> None:
    """The keys that only rgbz writes."""
    entry.name = str(image.get("name") or image["file_name"])
    if folder := reading.tree.folder_of(entry.file):  # one of several sets, whose names repeat
        entry.name, entry.split = f"{folder}/{entry.name}", split_in(folder) or entry.split
    if image.get("split_made") and reading.settings.groups:  # it was made without these groups
        entry.split = None
    entry.group = None if image.get("group") is None else str(image["group"])
    entry.upright = bool(image.get("upright", True))
    if image.get("depth_file"):
        how = DepthSettings(
            scale=image.get("depth_scale"),
            kind=image.get("depth_kind"),
            missing=image.get("depth_missing_value"),
        )
        path = _beside(entry.file, image["depth_file"])
        entry.depth = DepthFile(path, how.scale, how.kind, how.missing)
