"""Holding what label files say against the images and depth maps themselves."""

from dataclasses import replace
from pathlib import Path

from rgbz.console import progress
from rgbz.errors import UserError
from rgbz.formats.depth import KindNeededError, check_depth, match_depth
from rgbz.formats.folders import DEPTH_FOLDERS, absolute, exists
from rgbz.formats.images import read_header
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.split_lists import IN_TWO_SPLITS, PRECEDENCE


def without_repeats(entries: list[Entry], reading: Reading) -> list[Entry]:
    """One entry for each image file."""
    kept: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: PRECEDENCE.index(entry.split)):
        first = kept.setdefault(str(entry.image), entry)
        if first is entry:
            continue
        if first.split == entry.split and first.file != entry.file:
            raise UserError(
                f"Both {first.file} and {entry.file} label {entry.image.name}. Give the one to "
                "read as path, or move the other away."
            )
        if first.split == entry.split:
            _settle_repeat(first, entry, reading)
        elif entry.split:
            detail = f"{first.split} and {entry.split}; kept in {first.split}"
            reading.note(entry.image, IN_TWO_SPLITS, detail)
    return list(kept.values())


def _settle_repeat(first: Entry, second: Entry, reading: Reading) -> None:
    drawn = [
        [(shape.name, shape.box, [p.tobytes() for p in shape.polygons]) for shape in entry.shapes]
        for entry in (first, second)
    ]
    if all(drawn) and drawn[0] != drawn[1]:
        message = f"{first.file} lists {first.name} twice, with different objects. Keep one."
        reading.fault(first.image, "image listed twice, with different objects", message)
    else:
        first.shapes = first.shapes or second.shapes
        reading.note(first.image, "image listed twice, read once", f"in {first.file.name}")


def sized(entries: list[Entry], reading: Reading, per_image: bool) -> list[Entry]:
    """The entries whose images are sound, each with its size and its way up."""
    kept = []
    for entry in progress(entries, "Checking images"):
        if entry.size and not reading.pixels:
            kept.append(entry)
            continue
        try:
            header = read_header(entry.image)
        except UserError as error:
            if exists(entry.image):
                reading.fault(entry.image, "corrupt image", error)
            elif per_image:
                reading.note(entry.file, "labels without an image, skipped")
            else:
                message = f"{entry.image.name} was not found, though {entry.file} lists it."
                reading.fault(entry.image, "missing image", message)
            continue
        if entry.size in (None, header.size):
            entry.size = header.size
        elif entry.size == header.stored:
            entry.upright = False
            reading.note(entry.image, "labels ignore the EXIF rotation, so it is not applied")
        elif entry.size:
            message = (
                f"{entry.image} is {header.size[1]} x {header.size[0]}, but {entry.file} labels "
                f"it at {entry.size[1]} x {entry.size[0]}. Restore the image that was labelled."
            )
            reading.fault(entry.image, "image of another size than its labels", message)
            continue
        kept.append(entry)
    return kept


def attach_depth(entries: list[Entry], reading: Reading) -> None:
    """Give each entry its depth file, if it has a sound one. Settings outrank the label file."""
    settings, root = reading.settings.depth, reading.tree.root
    chosen = settings.model_dump(exclude_none=True)
    is_listed = settings.path is None and any(entry.depth for entry in entries)
    if is_listed:
        found = [entry.depth and replace(entry.depth, **chosen) for entry in entries]
    else:
        if settings.path and (root / settings.path).exists() and not _is_in(settings.path, root):
            settings = settings.model_copy(update={"path": str(root / settings.path)})
        found = match_depth([entry.image for entry in entries], settings)
    has_some = any(found)
    if not has_some and settings.path is None:
        folders = [] if reading.tree.chosen else list(reading.tree.contents)
        folders = [folder for folder in folders if folder.name.lower() in DEPTH_FOLDERS]
        if folders or chosen:
            detail = "name the maps as their images are, and set depth.path to their folder"
            reading.note((folders or [root])[0], "depth that matches no image", detail)
    for entry, depth in progress(list(zip(entries, found, strict=True)), "Checking depth"):
        entry.depth = None
        if depth is None and has_some:
            reading.note(entry.image, "image without depth")
        elif depth and entry.size:
            try:
                # Renders are many, TIFF headers slow, and our own files are written whole.
                if not (is_listed and depth.path.suffix.startswith(".tif") and exists(depth.path)):
                    check_depth(depth, entry.size, entry.image)
                entry.depth = depth
            except KindNeededError:
                raise
            except UserError as error:
                reading.fault(depth.path, "unusable depth", error)


def _is_in(stated: str, root: Path) -> bool:
    """Whether a path, taken from the working directory, is already one of the set's own."""
    return absolute(stated).is_relative_to(root) and absolute(stated).exists()
