"""Folders of id maps: a picture for each image, in which each object has a value of its own."""

from collections.abc import Iterator
from pathlib import Path

from rgbz.formats.folders import pair_up, stem_of
from rgbz.formats.id_index import index_id_maps
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.shapes import UNNAMED
from rgbz.formats.tree import Tree


def images_of(files: list[Path], tree: Tree) -> dict[Path, Path]:
    """The image of each id map that has one."""
    maps = set(files)
    photos = [folder / name for folder, names in tree.photos.items() for name in names]
    photos = [photo for photo in photos if photo not in maps]
    pairs = zip(pair_up(photos, files, tree.root), photos, strict=True)
    return {file: photo for file, photo in pairs if file}


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    tree = reading.tree
    images = images_of(files, tree)
    reading.declare([UNNAMED])
    values: set[int] = set()
    for file, size, shapes in index_id_maps(files, reading):
        values.update(shapes)
        image = images.get(file) or file.with_name(f"{stem_of(file.name)}.jpg")
        yield Entry(file, image, list(shapes.values()), size, split=tree.split_of(file))
    if values in ({255}, {0xFFFFFF}):
        detail = "all that is white in an image is read as one object. Give each its own value"
        reading.note(files[0].parent, "black-and-white masks", detail)
