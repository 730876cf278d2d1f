"""Recognising which tool's labels a folder or a file holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from rgbz.errors import UserError
from rgbz.formats import coco, cvat, id_maps, labelme, stanford, via, voc, yolo
from rgbz.formats.folders import MASK_FOLDERS, fold, suffix_of
from rgbz.formats.label_files import read_json, read_xml
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.tree import Tree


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
        rb'"_via_(img_metadata|settings)"|"regions"\s*:|shape_attributes|"base64_img_data"',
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
    "yolo": Format(yolo.read, (".txt",), rb"(?m)^\W*\d[\d.e+]*([ \t,;]+-?[\d.,e+-]+){4}"),
    "idmap": Format(id_maps.read),
    "stanford2d3ds": Format(stanford.read),
}
_OTHER_COCO = ("captions_", "person_keypoints_", "panoptic_", "stuff_", "image_info_")
_LOOKED_AT = 200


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
        raise UserError(
            f"{place} has no labels that rgbz recognises. It reads COCO, VIA and LabelMe JSON, "
            "YOLO text files, Pascal VOC and CVAT XML, id maps in a folder called masks, and "
            "Stanford 2D-3D-S. Unpack any archive, and give the folder or its label file."
        )
    ((name, files),) = found.items()
    return FORMATS[name], files


def _label_files(tree: Tree) -> dict[str, list[Path]]:
    batches = defaultdict(list)
    for file in tree.files(".json", ".xml", ".txt", ".csv"):
        batches[file.parent, suffix_of(file.name)].append(file)
    found: dict[str, list[Path]] = defaultdict(list)
    for (folder, suffix), files in batches.items():
        for name, some in _sort_out(files, suffix, tree).items():
            found[name] += some
        if suffix == ".txt" and "labels" in fold(tree.relative(folder)).split("/"):
            found["yolo"] = list(dict.fromkeys(found["yolo"] + files))
    ours = [file for file in found["coco"] if b'"rgbz_format"' in _head(file)]
    # Outputs that were written into the data's folder are not its labels.
    outputs = {file for file in ours if file.parent != tree.root}
    if maps := _id_maps(tree):
        found["idmap"] = [] if len(ours) > len(outputs) else maps
    if any(file not in outputs for files in found.values() for file in files):
        found["coco"] = [file for file in found["coco"] if file not in outputs]
    found["coco"] = [f for f in found["coco"] if not f.name.startswith(_OTHER_COCO)] or found[
        "coco"
    ]
    return {name: found[name] for name in FORMATS if found.get(name)}


def _sort_out(files: list[Path], suffix: str, tree: Tree) -> dict[str, list[Path]]:
    """The label files among those of one folder and suffix, by format."""
    kinds = {name: kind for name, kind in FORMATS.items() if suffix in kind.suffixes}
    found: dict[str, list[Path]] = defaultdict(list)
    unknown = []
    for position, file in enumerate(files):
        if suffix == ".txt" and position >= _LOOKED_AT and found:
            return {"yolo": files}
        head = _head(file)
        if name := next((n for n, kind in kinds.items() if re.search(kind.mark, head)), None):
            found[name].append(file)
        else:
            unknown.append(file)
    # An empty or damaged file among its kind is one of them, if it has an image's name.
    for name in [name for name in found if kinds[name].per_image][:1]:
        found[name] += [f for f in unknown if tree.image(f.stem, f, own_split=True)]
        found[name].sort()
        return found
    if suffix in (".json", ".xml"):
        for file in unknown:
            if tree.chosen or re.search(r"annotation|instances|via_|^(train|val|test)", file.name):
                _raise_if_damaged(file)
    return found


def _raise_if_damaged(file: Path) -> None:
    (read_json if suffix_of(file.name) == ".json" else read_xml)(file)


def _id_maps(tree: Tree) -> list[Path]:
    def holds_maps(part: str) -> bool:
        return (part in MASK_FOLDERS or part.endswith("masks")) and part != "segmentationobject"

    files = tree.files(".png", ".tif", ".tiff", ".bmp")
    return [
        file
        for file in files
        if any(map(holds_maps, fold(tree.folder_of(file)).split("/")))
        or re.search(r"[_.-]mask\.\w+$", file.name.lower())
    ]


def _head(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(16384).replace(b"\0", b"")
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}.") from error
