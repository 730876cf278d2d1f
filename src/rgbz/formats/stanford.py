"""Stanford 2D-3D-S in its own folders: `area_*/data/{rgb,depth,semantic}`. No panoramas."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rgbz.errors import UserError
from rgbz.formats.folders import listing
from rgbz.formats.id_index import index_id_maps
from rgbz.formats.label_files import expecting, read_json
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.tree import Tree
from rgbz.sample import DepthFile

# In Badruswamy's order, which leaves out the last.
CLASSES = (
    *("ceiling", "floor", "wall", "column", "beam", "window", "door"),
    *("table", "chair", "bookcase", "sofa", "board", "clutter"),
)
TEST_AREAS = {1: ("5a", "5b"), 2: ("2", "4"), 3: ("1", "3", "6")}
PAPER_AREAS = ("3", "5a")
_AREA = re.compile(r"area_(\d[ab]?)")
_FRAME = re.compile(r"camera_+([0-9a-f]+)_.*_domain_+semantic\.png")
_MISSING = 0x0D0D0D


def find(tree: Tree) -> list[Path]:
    """The frames' semantic maps, found without listing the set's many other files."""
    if tree.chosen:
        return []
    areas = [tree.root, *(tree.root / name for name in listing(tree.root)[0])]
    semantic = [area / "data" / "semantic" for area in areas if _AREA.fullmatch(area.name)]
    files = [
        folder / name
        for folder in semantic
        if folder.is_dir()
        for name in listing(folder)[1]
        if _FRAME.fullmatch(name)
    ]
    if not files and any((folder.parent / "pose").is_dir() for folder in semantic):
        raise UserError(f"{tree.root} is 2D-3D-S, but has no frames in area_*/data/semantic.")
    return files


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    settings = reading.settings.stanford
    names = _class_of_each_index(reading.tree.root)
    ids = {name: i for i, name in enumerate(CLASSES[: settings.classes], 1)}
    reading.declare(ids)
    if settings.fold == "paper":
        files = [file for file in files if _area(file) in PAPER_AREAS]
        if not files:
            raise UserError(f"{reading.tree.root} has neither area_3 nor area_5a, the paper's.")
    # The official folds have no validation areas, and the paper's areas no test area.
    tested = TEST_AREAS.get(settings.fold, ())  # type: ignore[arg-type]
    areas = {_area(file) for file in files}
    is_split = bool(areas.intersection(tested) and areas.difference(tested))
    if tested and not is_split:
        detail = f"fold {settings.fold} tests on {', '.join(tested)} and trains on the rest"
        reading.note(reading.tree.root, "areas missing, so split by camera and not by fold", detail)
    weeded: Counter[str] = Counter()
    for file, size, shapes in index_id_maps(files, reading):
        if strays := [i for i in shapes if i >= len(names) and i != _MISSING]:
            message = f"{file} has the colour #{strays[0]:06X}, which indexes no label."
            reading.fault(file, "unreadable label file", f"{message} Is it from semantic_pretty?")
            continue
        entry = Entry(file, _sibling(file, "rgb"), [], size, category_ids=ids)
        for index, shape in shapes.items():
            if index == _MISSING or names[index] not in ids:
                continue
            if (shape.area or 0) < settings.min_area * size[0] * size[1]:
                weeded[_area(file)] += 1
            else:
                shape.name = names[index]
                entry.shapes.append(shape)
        if (depth := _sibling(file, "depth")).exists():
            entry.depth = DepthFile(depth, scale=1 / 512, kind="distance", missing=65535)
        entry.group = _FRAME.sub(r"\1", file.name)
        if is_split:
            entry.split = "test" if _area(file) in tested else "train"
        yield entry
    if weeded:
        detail = f"{weeded.total():,} cover under {settings.min_area:.2%} of their frames"
        reading.note(reading.tree.root, "sparse masks, weeded out", detail)


def _area(file: Path) -> str:
    return file.parts[-4].removeprefix("area_")


def _sibling(file: Path, domain: str) -> Path:
    return file.parent.with_name(domain) / f"{file.name.removesuffix('semantic.png')}{domain}.png"


def _class_of_each_index(root: Path) -> list[str]:
    """Labels read `class_instance_roomType_roomNumber_area`, one for each object in the set."""
    places = [base / sub for base in (root, root.parent) for sub in ("assets", "")]
    for file in (place / "semantic_labels.json" for place in places):
        if file.is_file():
            with expecting("as a list of labels", file):
                return [label.partition("_")[0] for label in read_json(file)]
    raise UserError(
        f"{root} lacks assets/semantic_labels.json, which says what each colour means. "
        "It is in the repository github.com/alexsax/2D-3D-Semantics."
    )
