"""YOLO's text files, of boxes or polygons, as Ultralytics, Roboflow and Darknet lay them out."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from rgbz.errors import UserError
from rgbz.formats.folders import absolute, exists, fold, listing, split_in, stem_of, suffix_of
from rgbz.formats.label_files import expecting, read_lines, read_text, whole
from rgbz.formats.limits import MAX_CLASSES
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.shapes import Shape, points
from rgbz.formats.split_lists import apply_lists, images_in, usual_lists
from rgbz.sample import Split

YAML = (".yaml", ".yml")
_NAME_LISTS = re.compile(r".*\.(names|labels)|_?(classes|labels|class_?names|classes_list)\.txt")
_NOT_LABELS = re.compile(r"(readme.*|licen[cs]e|train|val|valid|test|trainval)\.txt")
_HAS_NAMES = re.compile(r"""(?m)^["']?names["']?\s*:""")
_PART_OF_A_SET = re.compile(r"(train|val|valid|validation|test)\d*|labels|images|obj(_\w+_data)?")
_SPLIT_KEYS: dict[str, Split] = {"train": "train", "val": "val", "valid": "val", "test": "test"}


def home_of(config: Path) -> Path:
    """The folder that a data.yaml describes: its own, unless the data is only where it points."""
    settings = _load(config)
    path = str(settings.get("path") or "")
    stated = absolute(path if path.startswith("~") else config.parent / path)
    with expecting("as a data.yaml", config):
        targets = [target for _, target in _targets(settings)]
    if any(_under(config.parent, target, targets) for target in targets):
        return config.parent
    if any(_under(stated, target, targets) for target in targets):
        return stated
    return absolute(config.parent / targets[0]).parent.parent if targets else config.parent


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    config, settings = _config(reading)
    names = _names(config, settings, reading)
    known = bool(names)
    entries, labelled = [], set()
    for file in files:
        image = reading.tree.image(stem_of(file.name), file, own_split=True)
        if not image and _is_not_labels(file.name):
            continue
        labelled.add(image)
        with reading.parsing("YOLO", file):
            shapes = _shapes(file, names, known, "kpt_shape" in settings)
            entries.append(Entry(file, image or file.with_suffix(".jpg"), shapes))
    if not known:
        detail = "no data.yaml, obj.names or classes.txt. Name them with rename='{0:cat,1:dog}'"
        reading.note(reading.tree.root, "classes have only numbers", detail)
    names = dict(sorted(names.items()))
    reading.declare(names.values())
    ids = {name: number for number, name in reversed(names.items())}
    entries += _backgrounds(labelled, reading)
    for entry in entries:
        entry.fractions, entry.category_ids = True, ids
        entry.split = reading.tree.split_of(entry.image) or reading.tree.split_of(entry.file)
    listed = [(split, images_in(file, entries, reading)) for split, file in usual_lists(reading)]
    if config:
        with expecting("as a data.yaml", config):
            listed = list(_listed(config, settings, entries, reading)) or listed
    apply_lists(entries, listed, reading)
    yield from entries


def _is_not_labels(name: str) -> bool:
    return bool(_NAME_LISTS.fullmatch(name.lower()) or _NOT_LABELS.fullmatch(name.lower()))


def _shapes(file: Path, names: dict[int, str], known: bool, keypoints: bool) -> list[Shape]:
    shapes = []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            label, values = whole(words[0]), list(map(float, words[1:]))
        except ValueError:
            values = []
        if len(values) < 4:
            raise ValueError(
                f"line {number}, {line[:60]!r}, should be a class number and then a box or a "
                "polygon, with spaces between the numbers and points for decimals"
            )
        if label not in names:
            if known or not 0 <= label < MAX_CLASSES:
                raise ValueError(f"line {number} has class {label}, which has no name")
            names[label] = str(label)
        if values[2] > 2 and values[3] > 2:
            raise ValueError(f"line {number} is in pixels, and not in fractions of the image")
        shape = Shape(names[label], f"on line {number}")
        # A last odd number is a detector's confidence.
        if keypoints or len(values) < 6:
            x, y, width, height = values[:4]
            shape.box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        else:
            shape.polygons = [points(values[: len(values) // 2 * 2])]
        shapes.append(shape)
    return shapes


def _backgrounds(labelled: set[Path | None], reading: Reading) -> list[Entry]:
    """By YOLO's convention, an image with no label file among labelled ones has no objects."""
    if reading.tree.chosen:
        return []
    entries = []
    for image in reading.tree.photos_beside({image for image in labelled if image}):
        reading.note(image, "image without a label file, kept as having no objects")
        entries.append(Entry(image, image, []))
    return entries


def _load(config: Path) -> dict:
    try:
        # Every value stays text, or a class called "no" or "007" would not survive.
        settings = yaml.load(read_text(config), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{config} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict) or not {"names", "nc"} & set(settings):
        raise UserError(f"{config} lacks YOLO's class names, as in `names: [cat, dog]`.")
    return settings


def _config(reading: Reading) -> tuple[Path | None, dict]:
    chosen = absolute(reading.settings.path or "")
    if suffix_of(chosen.name) in YAML and chosen.is_file():
        return chosen, _load(chosen)
    for folder, names in _folders_near(reading):
        configs = [folder / name for name in names if suffix_of(name) in YAML]
        usual = [config for config in configs if config.stem.lower() == "data"]
        configs = usual or [config for config in configs if _HAS_NAMES.search(read_text(config))]
        if len(configs) > 1:
            raise UserError(f"Both {configs[0]} and {configs[1]} describe it. Give one as path.")
        if configs:
            return configs[0], _load(configs[0])
    return None, {}


def _folders_near(reading: Reading) -> Iterator[tuple[Path, list[str]]]:
    """The set's folders from the top down, then, if they name no classes, those it is part of."""
    tree = reading.tree
    yield from sorted(tree.contents.items(), key=lambda item: len(item[0].parts))
    names = (name.lower() for names in tree.contents.values() for name in names)
    if any(map(_NAME_LISTS.fullmatch, names)):
        return
    folder = tree.root
    while _PART_OF_A_SET.fullmatch(folder.name.lower()):
        folder = folder.parent
        yield folder, listing(folder)[1]


def _names(config: Path | None, settings: dict, reading: Reading) -> dict[int, str]:
    if config and "names" in settings:
        with expecting("as a data.yaml", config):
            stated = settings["names"]
            if isinstance(stated, str):
                return dict(enumerate(read_lines(config.parent / stated)))
            pairs = stated.items() if isinstance(stated, dict) else enumerate(stated)
            return {whole(number): name.strip() for number, name in pairs}
    lists = {
        folder / name: read_lines(folder / name)
        for folder, names in _folders_near(reading)
        for name in names
        if _NAME_LISTS.fullmatch(name.lower())
    }
    if not lists:
        return {}
    longest = max(lists, key=lambda file: len(lists[file]))
    for file, names in lists.items():
        if names != lists[longest][: len(names)]:
            raise UserError(f"{longest} and {file} number the classes differently. Remove one.")
    return dict(enumerate(lists[longest]))


def _targets(settings: dict) -> Iterator[tuple[Split, str]]:
    for key, split in _SPLIT_KEYS.items():
        stated = settings.get(key) or []
        for target in [stated] if isinstance(stated, str) else stated:
            if target not in ("null", "~"):
                yield split, target.replace("\\", "/")


def _under(folder: Path, target: str, targets: list[str]) -> Path | None:
    """The longest end of a path, which may be from another machine, that exists in a folder."""
    parts = [part for part in target.split("/") if part.strip(".") and ":" not in part]
    # A lone "images" left of "valid/images", or of one of several paths, would be another split's.
    is_one_of_several = len(parts) > 1 and (len(set(targets)) > 1 or split_in(parts[-2]))
    starts = range(len(parts) - bool(is_one_of_several and fold(parts[-1]) == "images"))
    return next((p for k in starts if exists(p := folder.joinpath(*parts[k:]))), None)


def _listed(
    config: Path, settings: dict, entries: list[Entry], reading: Reading
) -> Iterator[tuple[Split, list[Path]]]:
    root = reading.tree.root
    if config.parent in root.parents and absolute(reading.settings.path or "") != config:
        return
    targets = [target for _, target in _targets(settings)]
    for split, target in _targets(settings):
        path = _under(config.parent, target, targets) or _under(root, target, targets)
        if path is None:
            reading.note(config, "split that is not there", f"{split}: {target}")
        elif path.is_file():
            yield split, images_in(path, entries, reading)
        else:
            inside = str(path / "_")[:-1]
            yield split, [entry.image for entry in entries if str(entry.image).startswith(inside)]
