"""Splits that are given as lists of images: Darknet's train.txt, and VOC's ImageSets."""

from pathlib import Path

from rgbz.formats.label_files import read_lines
from rgbz.formats.reading import Entry, Reading
from rgbz.sample import Split

PRECEDENCE = ("train", "test", "val", None)
IN_TWO_SPLITS = "image listed in two splits, kept in one"
_LISTS: dict[str, Split] = {
    "train": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "trainval": "train",
}


def usual_lists(reading: Reading) -> list[tuple[Split, Path]]:
    """The lists that their names give away, from the one folder that holds the main ones."""
    by_folder: dict[Path, dict[str, Path]] = {}
    for folder, names in reading.tree.contents.items():
        for name in names:
            stem = name.lower().removesuffix(".txt")
            if stem not in _LISTS or stem == name.lower():
                continue
            # A photo called test.jpg has a label file called test.txt.
            if not reading.tree.image(stem, folder / name, own_split=True):
                by_folder.setdefault(folder, {})[stem] = folder / name
    if reading.tree.chosen or not by_folder:
        return []
    lists = by_folder[min(by_folder, key=lambda f: (f.name.lower() != "main", len(f.parts)))]
    if "train" in lists:
        lists.pop("trainval", None)
    return [(_LISTS[stem], file) for stem, file in lists.items()]


def images_in(file: Path, entries: list[Entry], reading: Reading) -> list[Path]:
    """The images that a list names. Those that are not there are noted."""
    images = []
    # Labels are scored without their images too, and then only the names can be compared.
    by_stem = {} if reading.pixels else {entry.image.stem: entry.image for entry in entries}
    with reading.parsing("as a list of images", file):
        for line in read_lines(file):
            if image := reading.tree.image(line, file) or by_stem.get(line):
                images.append(image)
            else:
                reading.note(file, "listed image that is not there, skipped", line)
    return images


def apply_lists(
    entries: list[Entry], listed: list[tuple[Split, list[Path]]], reading: Reading
) -> None:
    """Give each entry the split that lists it. Of two, it gets one, so that nothing leaks."""
    splits: dict[Path, Split] = {}
    for split, images in sorted(listed, key=lambda pair: PRECEDENCE.index(pair[0])):
        for image in images:
            if (kept := splits.setdefault(image, split)) != split:
                reading.note(image, IN_TWO_SPLITS, f"{kept} and {split}; kept in {kept}")
    for entry in entries:
        entry.split = splits.get(entry.image, entry.split)
