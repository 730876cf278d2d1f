"""From a folder or a label file to a `Source`."""

import os
from collections.abc import Iterator
from functools import partial

import numpy as np

from rgbz.collector import no_collection
from rgbz.console import progress
from rgbz.errors import UserError
from rgbz.formats import checks, yolo
from rgbz.formats.classes import final_names
from rgbz.formats.folders import absolute, stem_of, suffix_of
from rgbz.formats.groups import assign_groups
from rgbz.formats.layouts import FORMATS, Format, recognise
from rgbz.formats.limits import MAX_OBJECTS
from rgbz.formats.reading import UNREADABLE, Entry, Reading
from rgbz.formats.settings import ReadSettings
from rgbz.formats.shapes import Shape, fitted
from rgbz.formats.split_lists import apply_lists, images_in, usual_lists
from rgbz.formats.tree import Tree
from rgbz.sample import Instances, Record, Source


def read_source(
    settings: ReadSettings, name: str = "real", pixels: bool = True, strict: bool = True
) -> Source:
    """Read all the splits of a data set, in the order of the images' names.

    Args:
        pixels: whether the images and their depth are needed, and so are checked.
        strict: whether a file that cannot be used is an error, or only one of the problems.
    """
    reading = Reading(_tree(settings), settings, pixels)
    layout, files = recognise(reading.tree, settings.format)
    # Numbers that overflow are reported with their annotation, so NumPy need not warn.
    with no_collection(), np.errstate(all="ignore"):
        entries = list(progress(layout.read(files, reading), "Reading labels"))
        _finish_layout(entries, layout, reading)
        names = final_names(entries, reading) if entries else {}
        entries = checks.without_repeats(entries, reading)
        found = checks.sized(entries, reading, layout.per_image)
        if not found and not strict:
            found = [entry for entry in entries if entry.size]
        entries = sorted(found, key=lambda entry: entry.name or "")
        if entries:
            assign_groups(entries, reading)
            if pixels:
                checks.attach_depth(entries, reading)
        classes = tuple(dict.fromkeys(names.values()))
        records = list(_records(entries, names, classes, name, reading))
    if reading.faults and (strict or not records):
        more = len(reading.faults) - 1
        listing = f" There are {more:,} more such faults; `rgbz inspect` lists them all."
        raise UserError(reading.faults[0] + (listing if more and records else ""))
    if not records:
        raise UserError(
            f"{settings.path} has labels, such as {files[0]}, but none for an image that is "
            "there. Put the images beside the labels, or in a folder called images."
        )
    return Source(name, classes, records, reading.problems)


def _tree(settings: ReadSettings) -> Tree:
    if not settings.path:
        raise UserError("No data set was given. Set path to its folder or its label file.")
    path = absolute(settings.path)
    if not path.exists():
        raise UserError(f"{settings.path} does not exist. Give a data set's folder or label file.")
    is_config = path.is_file() and suffix_of(path.name) in yolo.YAML
    return Tree(yolo.home_of(path) if is_config else path)


def _finish_layout(entries: list[Entry], layout: Format, reading: Reading) -> None:
    """What is the same for most formats: names, ids, lists of splits and unlabelled images."""
    tree = reading.tree
    for entry in entries:
        entry.name = entry.name or tree.relative(entry.image)
    if any(entry.id is None for entry in entries):
        _number(entries)
    if tree.chosen or reading.is_ours or layout is FORMATS["stanford2d3ds"]:
        return
    if layout.per_image and layout is not FORMATS["yolo"]:
        listed = [
            (split, images_in(file, entries, reading)) for split, file in usual_lists(reading)
        ]
        apply_lists(entries, listed, reading)
    unread = {stem_of(p.file.name) for p in reading.problems if p.kind == UNREADABLE}
    for image in tree.photos_beside({entry.image for entry in entries}):
        is_unread = layout.per_image and stem_of(image.name) in unread
        cause = "whose labels cannot be read" if is_unread else "without labels"
        reading.note(image, f"image {cause}, left out")
    used = {str(path).rpartition(os.sep)[0] for e in entries for path in (e.image, e.file)}
    for folder, names in tree.photos.items():
        if str(folder) not in used and folder in tree.contents:
            reading.note(folder, "folder without labels, left out", f"{len(names):,} images")


def _number(entries: list[Entry]) -> None:
    """Ids that hold for the whole set. Numeric names are used, as other detectors' results do."""
    stems = [stem_of(entry.image.name) for entry in entries]
    numbers = [int(stem) for stem in stems if stem.isdecimal() and len(stem) < 16]
    if len(set(numbers)) < len(entries):
        entries = sorted(entries, key=lambda entry: entry.name or "")
        numbers = list(range(1, len(entries) + 1))
    for entry, number in zip(entries, numbers, strict=True):
        entry.id = number


def _records(
    entries: list[Entry],
    names: dict[str, str],
    classes: tuple[str, ...],
    source: str,
    reading: Reading,
) -> Iterator[Record]:
    positions = {name: i for i, name in enumerate(classes)}
    labels = {typed: positions[name] for typed, name in names.items()}
    # Entries share their file's table of ids. Classes that were merged keep the lowest.
    tables = {id(entry.category_ids): entry.category_ids for entry in entries}
    category_ids = {
        key: {names[n]: i for n, i in sorted(own.items(), key=lambda p: -p[1]) if n in names}
        for key, own in tables.items()
        if own
    }
    for entry in progress(entries, "Checking labels"):
        with reading.parsing("for its image", entry.file):
            assert entry.name and entry.size
            yield Record(
                name=entry.name,
                image=entry.image,
                size=entry.size,
                instances=_instances(entry, entry.size, labels, classes, reading),
                depth=entry.depth,
                source=source,
                split=entry.split,
                group=entry.group,
                id=entry.id,
                category_ids=category_ids.get(id(entry.category_ids)),
                upright=entry.upright,
            )


def _instances(
    entry: Entry,
    size: tuple[int, int],
    labels: dict[str, int],
    classes: tuple[str, ...],
    reading: Reading,
) -> Instances:
    if len(entry.shapes) > MAX_OBJECTS:
        raise UserError(
            f"{entry.file} has {len(entry.shapes):,} objects in {entry.name}, over the limit of "
            f"{MAX_OBJECTS:,} an image. Cut the image into tiles."
        )
    report = partial(reading.note, entry.file)
    shapes, boxes, masks = [], [], []
    for shape in entry.shapes:
        if entry.fractions:
            _to_pixels(shape, size)
        if sound := fitted(shape, size, report):
            shapes.append(shape)
            boxes.append(sound[0])
            masks.append(sound[1])
    areas = [shape.area for shape in shapes]
    return Instances.of(
        classes,
        [labels[shape.name] for shape in shapes],
        boxes,
        masks,
        [shape.crowd for shape in shapes],
        areas=None if None in areas or not areas else np.array(areas),
    )


def _to_pixels(shape: Shape, size: tuple[int, int]) -> None:
    height, width = size
    if shape.box:
        x0, y0, x1, y1 = shape.box
        shape.box = x0 * width, y0 * height, x1 * width, y1 * height
    for polygon in shape.polygons:
        polygon *= (width, height)
