"""What the names of files and folders say: their split, their role, and what belongs together."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from rgbz.errors import UserError
from rgbz.sample import Split

IMAGE_FOLDERS = frozenset(
    {"images", "image", "img", "imgs", "jpegimages", "pngimages", "rgb", "color", "colour"}
    | {"photos", "frames"}
)
DEPTH_FOLDERS = frozenset({"depth", "depths", "depth_maps", "depthmaps"})
MASK_FOLDERS = frozenset(
    {"masks", "mask", "instances", "instance", "instance_masks", "ids", "id_maps", "idmaps"}
)
LABEL_FOLDERS = frozenset({"labels", "label", "annotations", "annotation", "ann", "anns"})
_ROLES = IMAGE_FOLDERS | DEPTH_FOLDERS | MASK_FOLDERS | LABEL_FOLDERS

_LITTER = frozenset(
    {"__macosx", "$recycle.bin", "system volume information", "lost+found", "@eadir"}
    | {"thumbs.db", "desktop.ini"}
)
_SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "minival"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_ROLE_WORD = re.compile(r"(?<![^\W_])(rgb|colou?r|image|img|depth|masks?|instances?)(?![^\W\d_])")


def fold(name: str) -> str:
    """A name without the differences that a copy between operating systems brings."""
    name = name.replace("\\", "/")
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def suffix_of(name: str) -> str:
    return name[len(stem_of(name)) :].lower()


def bare_stem(name: str) -> str:
    """What `0001_rgb.jpg`, `0001_depth.png` and `mask-0001.png` have in common."""
    return _ROLE_WORD.sub("", fold(stem_of(name))).strip("_-. ")


@lru_cache(maxsize=65536)
def split_in(path: str) -> Split | None:
    """The split that the last part of a relative path to name just one of them names."""
    for part in reversed(fold(path).split("/")):
        words = re.findall(r"[^\W\d_]+", part)
        named = {_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS}
        if len(named) == 1:
            return named.pop()
    return None


@lru_cache(maxsize=65536)
def place_of(folder: str) -> tuple[str, ...]:
    """A folder's parts less their roles, the same for `valid/images` and `depth/val`."""
    parts = (part for part in fold(folder).split("/") if part not in _ROLES and part.strip("."))
    return tuple(_SPLIT_WORDS.get(part, part) for part in parts)


def absolute(path: str | Path) -> Path:
    """The full path, with links left as they are, since a link's own name may say its split."""
    if isinstance(path, Path) and path.is_absolute() and ".." not in path.parts:
        return path
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def exists(path: Path) -> bool:
    """Unlike `Path.exists`, this takes whatever a label file may give as a name."""
    return os.path.exists(path)  # noqa: PTH110


def listing(folder: Path) -> tuple[list[str], list[str]]:
    """A folder's subfolders and files by name, without hidden ones and litter."""
    try:
        with os.scandir(folder) as entries:
            kept = [e for e in entries if e.name[0] != "." and e.name.lower() not in _LITTER]
            folders = {entry.name for entry in kept if entry.is_dir()}
    except OSError as error:
        raise UserError(f"{folder} cannot be listed: {error.strerror}.") from error
    return sorted(folders), sorted(entry.name for entry in kept if entry.name not in folders)


def walk(root: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, list[str]]]:
    """Each folder from `root` down, with its files' names. Follows links, but not in circles."""
    real = root.resolve()
    if any(ancestor.is_relative_to(real) for ancestor in above):
        return
    folders, files = listing(root)
    yield root, files
    for name in folders:
        yield from walk(root / name, (*above, real))


def pair_up(images: Sequence[Path], files: Sequence[Path], root: Path) -> list[Path | None]:
    """For each image, the first of `files` (which lie under `root`) that has its name.

    Where names repeat, as frame numbers do, the file's folders must be among the image's.
    """
    found: list[Path | None] = [None] * len(images)
    start = len(str(root))
    for key in (lambda name: fold(stem_of(name)), bare_stem):
        unused = set(files) - set(found)
        offered: dict[str, dict[tuple[str, ...], Path]] = defaultdict(dict)
        for file in filter(unused.__contains__, files):
            folder = str(file)[start : -len(file.name)]
            offered[key(file.name)].setdefault(place_of(folder), file)
        if not offered or all(found):
            break
        keys = [key(image.name) for image in images]
        wanted = Counter(keys)
        for i, (image, name) in enumerate(zip(images, keys, strict=True)):
            places = offered.get(name) or offered.get(fold(image.name))
            if found[i] or not places:
                continue
            place = place_of(str(image)[: -len(image.name)])
            found[i] = next(
                (places[place[k:]] for k in range(len(place)) if place[k:] in places), None
            )
            if not found[i] and len(places) == wanted[name] == 1:
                found[i] = next(iter(places.values()))
    return found
