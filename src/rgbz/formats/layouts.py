"""Recognising which tool's labels a folder or a file holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rgbz.errors import UserError
from rgbz.formats import coco, cvat, id_maps, labelme, stanford, via, voc, yolo
from rgbz.formats.folders import LABEL_FOLDERS, MASK_FOLDERS, fold, stem_of, suffix_of
from rgbz.formats.label_files import read_json, read_xml
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.tree import Tree


class NoLabelsError(UserError):
    """A folder may well hold photos that are still to be labelled."""


class Format(NamedTuple):
    """A reader, the suffixes of its files, what their first bytes hold, and whether each file
    labels one image."""

    read: Callable[[list[Path], Reading], Iterator[Entry]]
    suffixes: tuple[str, ...] = ()
    mark: bytes = b""
    per_image: bool = True


FORMATS = {
    "via": Format(
        via.read,
        (".json", ".csv"),
        rb'(?i)"_via_(img_metadata|settings)"|"regions"\s*:|shape_attributes|"base64_img_data"',
        per_image=False,
    ),
    "labelme": Format(labelme.read, (".json",), rb'"shapes"\s*:\s*\[|"imageData"\s*:'),
    "coco": Format(
        coco.read,
        (".json",),
        rb'(?s)\A\W*\{.*"(images|annotations|licenses|categories)"\s*:\s*\[\s*[{\]]',
        per_image=False,
    ),
    "cvat": Format(cvat.read, (".xml",), rb"<annotations[\s>]", per_image=False),
    "voc": Format(voc.read, (".xml",), rb"<annotation[\s>]"),
    "yolo": Format(yolo.read, (".txt",), rb"(?m)^\W*\d+(\.0+(e\+\d+)?)?([ \t,;]+[\d.e+-]+){4}"),
    "idmap": Format(id_maps.read),
    "stanford2d3ds": Format(stanford.read),
}
_OTHER_COCO = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")
_LIKELY_NAME = re.compile(r"annotation|instances|via_|^(train|val|test)", re.IGNORECASE)
_LOSSLESS = (".png", ".tif", ".tiff", ".bmp")


def recognise(tree: Tree, wanted: str | None) -> tuple[Format, list[Path]]:
    """The one format that fits, or the `wanted` one, and its label files."""
    if wanted is not None and wanted not in FORMATS:
        raise UserError(f"format={wanted} is unknown. Choose from {', '.join(FORMATS)}.")
    if wanted in (None, "stanford2d3ds") and (frames := stanford.find(tree)):
        return FORMATS["stanford2d3ds"], frames
    found = _label_files(tree)
    if wanted and tree.chosen and suffix_of(tree.chosen.name) in FORMATS[wanted].suffixes:
        return FORMATS[wanted], [tree.chosen]
    if wanted in found:
        return FORMATS[wanted], found[wanted]
    place = tree.chosen or tree.root
    readings = " or ".join(f"format={name} ({tree.relative(f[0])})" for name, f in found.items())
    if wanted:
        raise UserError(f"{place} has no {wanted} labels.{f' Try {readings}.' if found else ''}")
    if len(found) > 1:
        raise UserError(f"{place} can be read in {len(found)} ways. Choose {readings}.")
    if not found:
        raise NoLabelsError(
            f"{place} has no labels that rgbz recognises. It reads COCO, VIA and LabelMe JSON, "
            "YOLO text files, Pascal VOC and CVAT XML, id maps in a folder called masks, and "
            "Stanford 2D-3D-S. Unpack any archive, and give the folder that holds both the "
            "images and the labels."
        )
    ((name, files),) = found.items()
    return FORMATS[name], files


def _label_files(tree: Tree) -> dict[str, list[Path]]:
    batches = defaultdict(list)
    for file in tree.files(".json", ".xml", ".txt", ".csv"):
        batches[file.parent, suffix_of(file.name)].append(file)
    found: dict[str, list[Path]] = defaultdict(list)
    for (_, suffix), files in batches.items():
        for name, some in _sort_out(files, suffix, tree).items():
            found[name] += some
    damaged, ours = found.pop("damaged", []), found.pop("ours", [])
    # Outputs that were written into the data's folder are not its labels.
    at_top = [file for file in ours if file.parent == tree.root]
    if not at_top:
        found["idmap"] = _id_maps(tree, alone=not any(found.values()))
    found["coco"] += at_top or ([] if any(found.values()) else ours)
    instances = [file for file in found["coco"] if not file.name.startswith(_OTHER_COCO)]
    found["coco"] = instances or found["coco"]
    for file, error in ((file, _damage(file)) for file in damaged):
        owners = [n for n in found if found[n] and suffix_of(file.name) in FORMATS[n].suffixes]
        if owners:
            found[owners[0]].append(file)
        elif error and not any(found.values()):
            raise error
    return {name: found[name] for name in FORMATS if found.get(name)}


def _sort_out(files: list[Path], suffix: str, tree: Tree) -> dict[str, list[Path]]:
    """The label files among those of one folder and suffix: by format, "ours" or "damaged"."""

    def has_image(file: Path) -> bool:
        with suppress(UserError):
            return bool(tree.image(stem_of(file.name), file, own_split=True))
        return True

    if suffix == ".txt":
        in_labels = "labels" in fold(tree.folder_of(files[0])).split("/")
        marked = (file for file in files if re.search(FORMATS["yolo"].mark, _head(file)))
        return {"yolo": files} if in_labels or any(map(has_image, marked)) else {}
    marks = {"ours": rb'"rgbz_format"\s*:'} | {
        name: kind.mark for name, kind in FORMATS.items() if suffix in kind.suffixes
    }
    found: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        head = _head(file)
        found[next((name for name in marks if re.search(marks[name], head)), "")].append(file)
    unknown = found.pop("", [])
    if name := next((name for name in ("labelme", "voc") if name in found), None):
        # An empty or damaged file among its kind is one of them, if it has an image's name.
        found[name] += filter(has_image, unknown)
    elif suffix != ".csv":
        likely = [f for f in unknown if tree.chosen or _LIKELY_NAME.search(f.name) or not _head(f)]
        found["damaged"] = list(filter(_damage, likely))
    return found


def _damage(file: Path) -> UserError | None:
    try:
        (read_json if suffix_of(file.name) == ".json" else read_xml)(file)
    except UserError as error:
        return error
    return None


def _id_maps(tree: Tree, alone: bool) -> list[Path]:
    """Beside other labels, only pictures that are clearly the images' masks count."""
    usual = MASK_FOLDERS | (LABEL_FOLDERS | {"segmentation", "seg", "gt"} if alone else set())
    maps = [
        folder / name
        for folder, names in ({} if tree.chosen else tree.contents).items()
        for parts in [fold(tree.relative(folder)).split("/")]
        for in_masks in [any(part in usual or part.endswith("masks") for part in parts)]
        for name in names
        if suffix_of(name) in _LOSSLESS and (in_masks or stem_of(name).lower().endswith("_mask"))
    ]
    return maps if alone or (maps and any(id_maps.images_of(maps, tree))) else []


def _head(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(16384).replace(b"\0", b"")
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}.") from error
