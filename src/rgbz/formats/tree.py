"""The files of one data set, listed once, and the search for the image that a label means."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from rgbz.errors import UserError
from rgbz.formats import folders
from rgbz.formats.folders import fold, place_of, split_in, stem_of, suffix_of
from rgbz.formats.images import IMAGE_SUFFIXES, photos_among
from rgbz.sample import Split

_MOST_FOLDERS_AROUND_A_FILE = 20_000


class Tree:
    """Everything under `path`; or, if that is a label file, the file and the images near it."""

    def __init__(self, path: Path) -> None:
        self.chosen = path if path.is_file() else None
        self.root = path.parent if self.chosen else path
        self._prefixes = [os.path.join(p, "") for p in (self.root, self.root.parent)]  # noqa: PTH118

    @cached_property
    def contents(self) -> dict[Path, list[str]]:
        """The names of the files in each folder."""
        if not self.chosen:
            return dict(folders.walk(self.root))
        # A lone file may lie in a home folder, among much that is not ours to read.
        contents: dict[Path, list[str]] = {}
        with suppress(UserError):
            contents.update(islice(folders.walk(self.root), _MOST_FOLDERS_AROUND_A_FILE))
        return contents

    def files(self, *suffixes: str) -> list[Path]:
        """The possible label files with these lower-case suffixes."""
        if self.chosen:
            return [self.chosen] if suffix_of(self.chosen.name) in suffixes else []
        return [
            folder / name
            for folder, names in self.contents.items()
            for name in names
            if name.lower().endswith(suffixes)
        ]

    def relative(self, path: Path | str) -> str:
        """The path from the root, or from just above it, with forward slashes."""
        text = str(path)
        if text == str(self.root):
            return ""
        prefix = next((p for p in self._prefixes if text.startswith(p)), "")
        return text[len(prefix) :].replace(os.sep, "/")

    def folder_of(self, file: Path) -> str:
        return self.relative(file).rpartition("/")[0]

    def split_of(self, file: Path) -> Split | None:
        """The split that a file's folders name."""
        return split_in(self.folder_of(file))

    @cached_property
    def photos(self) -> dict[Path, list[str]]:
        """The names of the colour images in each folder that has some."""
        photos = dict(self._photos_in(self.contents))
        if self.chosen or not photos:
            with suppress(UserError):
                photos |= self._photos_in(dict(self._beside_root()))
        return photos

    def photos_beside(self, images: set[Path]) -> list[Path]:
        """The other colour images in the folders of these."""
        known = {str(image) for image in images}
        homes = {os.path.dirname(image) for image in known}  # noqa: PTH120
        return [
            folder / name
            for folder, names in self.photos.items()
            if str(folder) in homes
            for name in names
            if f"{folder}{os.sep}{name}" not in known
        ]

    def image(self, stated: str, label: Path, own_split: bool = False) -> Path | None:
        """The image that a label file calls `stated`: a name, a stem, or a path from anywhere.

        With `own_split`, an image of another split than the label's folder is no match.
        """
        folder, _, name = stated.replace("\\", "/").rpartition("/")
        is_whole = suffix_of(name) in IMAGE_SUFFIXES
        is_absolute = stated.startswith(("/", "\\")) or stated[1:2] == ":"
        direct = os.path.normpath(os.path.join(label.parent, folder, name))  # noqa: PTH118
        exists = is_whole and os.path.isfile(direct)  # noqa: PTH113
        # A copied data set's absolute paths still lead to the original.
        if exists and not (is_absolute and not direct.startswith(self._prefixes[0])):
            return Path(direct)
        found = self._search(fold(stem_of(name) if is_whole else name), folder, label, own_split)
        found = [path for path in found if fold(path.name) == fold(name)] or found
        if len(found) > 1:
            found = [path for path in found if path.stem == stem_of(name)] or found
        if len(found) > 1 and not exists:
            raise UserError(f"{label} fits both {found[0]} and {found[1]}. Remove or rename one.")
        return found[0] if len(found) == 1 else Path(direct) if exists else None

    def _search(self, stem: str, stated_folder: str, label: Path, own_split: bool) -> list[Path]:
        by_place, by_stem = self._index
        home, stated = place_of(self.folder_of(label)), place_of(stated_folder)
        split = self.split_of(label) if own_split else split_in(self.relative(label))
        tails = [stated[k:] for k in range(len(stated))]
        places = [home + stated, *(home + tail for tail in tails), home, *tails]
        place = next((p for p in places if p and p in by_place), ())
        found = by_place.get(place, {}).get(stem)
        if found is None:
            found = [p for p in by_stem.get(stem, ()) if self._place(p)[: len(place)] == place]
        if own_split and split:
            found = [path for path in found if self.split_of(path) in (split, None)]
        if len(found) > 1:
            found = [path for path in found if self.split_of(path) == split] or found
            found = [path for path in found if path.parent == label.parent] or found
        return found

    def _place(self, file: Path) -> tuple[str, ...]:
        return place_of(self.folder_of(file))

    @cached_property
    def _index(self) -> tuple[dict[tuple[str, ...], dict[str, list[Path]]], dict[str, list[Path]]]:
        by_place: dict = defaultdict(lambda: defaultdict(list))
        by_stem = defaultdict(list)
        for folder, names in self.photos.items():
            here = by_place[place_of(self.relative(folder))]
            for name in names:
                path, stem = folder / name, fold(stem_of(name))
                here[stem].append(path)
                by_stem[stem].append(path)
        return by_place, by_stem

    def _photos_in(self, contents: dict[Path, list[str]]) -> Iterator[tuple[Path, list[str]]]:
        for folder, names in contents.items():
            if photos := photos_among(names, self.relative(folder)):
                yield folder, photos

    def _beside_root(self) -> Iterator[tuple[Path, list[str]]]:
        """Tools put their labels in one folder and the images in its neighbour."""
        above = self.root.parent
        names, files = folders.listing(above)
        is_labels = self.root.name.lower() in folders.LABEL_FOLDERS
        if is_labels:
            yield above, files
        for name in names:
            wanted = name.lower() in folders.IMAGE_FOLDERS or (is_labels and split_in(name))
            if wanted and name != self.root.name:
                yield from folders.walk(above / name)
