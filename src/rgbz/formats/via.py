"""VGG Image Annotator 1 and 2: JSON and CSV exports, and project files."""

import json
from collections.abc import Iterator
from pathlib import Path

from rgbz.errors import UserError
from rgbz.formats.folders import split_in
from rgbz.formats.label_files import read_json, read_table
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.shapes import UNNAMED, Shape, ellipse, points

_CLASS_ATTRIBUTES = ("class", "classes", "label", "labels", "category", "name", "names", "object")


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    projects = {}
    for file in files:
        with reading.parsing("VIA", file):
            projects[file] = _load(file)
    filled = {
        key
        for images, _ in projects.values()
        for _, regions in images
        for region in regions
        for key, value in region["region_attributes"].items()
        if _chosen(value)
    }
    attribute = _class_attribute(sorted(filled), files[0], reading)
    for file, (images, attributes) in projects.items():
        with reading.parsing("VIA", file):
            options = attributes.get(attribute, {}).get("options", {})
            for stated, regions in images:
                image = reading.listed_image(stated, file)
                shapes = []
                for position, region in enumerate(regions, 1):
                    shape = Shape(UNNAMED, f"{position} of {stated}")
                    if attribute:
                        shape.name = _name(region["region_attributes"].get(attribute), options)
                    if _outline(shape, region["shape_attributes"]):
                        shapes.append(shape)
                    else:
                        reading.skipped(file, region["shape_attributes"]["name"], shape)
                split = split_in(reading.tree.relative(file)) or reading.tree.split_of(image)
                yield Entry(file, image, shapes, split=split)


def _load(file: Path) -> tuple[list[tuple[str, list[dict]]], dict]:
    """Each image's name and regions, and what a project says of the regions' attributes."""
    if file.suffix.lower() == ".csv":
        return _load_csv(file), {}
    data, attributes = read_json(file), {}
    if "_via_img_metadata" in data:
        data, attributes = data["_via_img_metadata"], data.get("_via_attributes", {})
    images = []
    for image in data.values() if isinstance(data, dict) else data:
        regions = image["regions"] or []
        regions = regions.values() if isinstance(regions, dict) else regions
        images.append((image["filename"], [_filled(region) for region in regions if region]))
    return images, attributes.get("region", {})


def _filled(region: dict) -> dict:
    return {**region, "region_attributes": {**(region.get("region_attributes") or {})}}


def _load_csv(file: Path) -> list[tuple[str, list[dict]]]:
    images: dict[str, list[dict]] = {}
    for row in read_table(file, "filename"):
        regions = images.setdefault(row["filename"], [])
        if drawn := json.loads(row["region_shape_attributes"] or "{}"):
            attributes = json.loads(row["region_attributes"] or "{}")
            regions.append(_filled({"shape_attributes": drawn, "region_attributes": attributes}))
    return list(images.items())


def _class_attribute(filled: list[str], file: Path, reading: Reading) -> str | None:
    """VIA has no classes, only attributes that its users name."""
    wanted = reading.settings.attribute
    if wanted is not None and wanted not in filled:
        have = ", ".join(filled) or "none"
        raise UserError(f"attribute={wanted} is set on no region of {file}. They have: {have}.")
    if wanted or len(filled) < 2:
        return wanted or next(iter(filled), None)
    likely = [key for key in filled if key.lower() in _CLASS_ATTRIBUTES]
    if len(likely) != 1:
        choices = " or ".join(f"attribute={key}" for key in likely or filled)
        raise UserError(f"Regions in {file} have several attributes. Name the class's: {choices}.")
    others = ", ".join(key for key in filled if key not in likely)
    detail = f"{likely[0]}, and not {others}. Choose another with attribute="
    reading.note(file, "classes taken from one of several attributes", detail)
    return likely[0]


def _chosen(value: object) -> str:
    """An attribute's text, or the boxes that are ticked in it."""
    if isinstance(value, dict):
        return "+".join(sorted(key for key, ticked in value.items() if ticked))
    return "" if value is None else str(value).strip()


def _name(value: object, options: dict) -> str:
    name = _chosen(value)
    # A dropdown stores its option's id, which is often a mere number.
    return str(options.get(name) or name) if name.isdecimal() else name


def _outline(shape: Shape, drawn: dict) -> bool:
    """Fill in the shape's geometry, if it has an area."""

    def numbers(*keys: str) -> list[float]:
        return [float(drawn[key]) for key in keys]

    match drawn["name"].strip().lower():
        case "rect":
            x, y, width, height = numbers("x", "y", "width", "height")
            shape.box = x, y, x + width, y + height
        case "polygon":
            pairs = list(zip(drawn["all_points_x"], drawn["all_points_y"], strict=True))
            shape.polygons = [points(pairs)]
        case "circle":
            shape.polygons = [ellipse(numbers("cx", "cy"), numbers("r", "r"))]
        case "ellipse":
            theta = float(drawn.get("theta") or 0)
            shape.polygons = [ellipse(numbers("cx", "cy"), numbers("rx", "ry"), theta)]
        case _:
            return False
    return True
