"""What every reader yields, and the notes that it keeps on the way."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rgbz.errors import UserError
from rgbz.formats.label_files import expecting
from rgbz.formats.limits import MAX_PIXELS
from rgbz.formats.settings import ReadSettings
from rgbz.formats.shapes import Shape
from rgbz.formats.tree import Tree
from rgbz.sample import DepthFile, Problem, Split

UNREADABLE = "unreadable label file"
_WITHOUT_AREA = ("point", "points", "line", "linestrip", "polyline", "tag", "skeleton", "cuboid")


@dataclass(slots=True)
class Entry:
    """One image as its label `file` describes it, unchecked. The rest is as in `Record`.

    Attributes:
        size: height and width, if the file states them.
        fractions: whether coordinates run from 0 to 1, and not in pixels.
    """

    file: Path
    image: Path
    shapes: list[Shape]
    size: tuple[int, int] | None = None
    fractions: bool = False
    name: str | None = None
    split: Split | None = None
    group: str | None = None
    id: int | str | None = None
    category_ids: Mapping[str, int] | None = None
    depth: DepthFile | None = None
    upright: bool = True


@dataclass(slots=True)
class Reading:
    """One pass over a data set.

    Attributes:
        pixels: whether the images are needed.
        is_ours: whether rgbz wrote the set, so that any picture without labels is its own.
        classes: the names that the files declare, in order, whether or not they are used.
        problems: everything found, the faults included.
        faults: messages about what cannot be mended, and so must stop a training run.
    """

    tree: Tree
    settings: ReadSettings
    pixels: bool = True
    is_ours: bool = False
    classes: dict[str, None] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def declare(self, names: Iterable[str]) -> None:
        self.classes.update(dict.fromkeys(names))

    def note(self, file: Path, kind: str, detail: str = "") -> None:
        self.problems.append(Problem(file, kind, detail))

    def skipped(self, file: Path, kind: str, shape: Shape) -> None:
        """Note a shape that has no area. One that no tool is known to draw may well have."""
        if kind.strip().lower() not in _WITHOUT_AREA:
            raise ValueError(f"annotation {shape.number} is a {kind!r}, which is no known shape")
        self.note(file, "point, line or tag, skipped", f"annotation {shape.number} ({kind})")

    def fault(self, file: Path, kind: str, message: object) -> None:
        self.note(file, kind, str(message))
        self.faults.append(str(message))

    @contextmanager
    def parsing(self, what: str, file: Path) -> Iterator[None]:
        """Note a file that cannot be read, and go on to the next, so that all are listed."""
        try:
            with expecting(what, file):
                yield
        except UserError as error:
            self.fault(file, UNREADABLE, error)

    def listed_image(self, stated: str, file: Path) -> Path:
        """The image that a file of many images names, or else where it should have been."""
        if not stated.strip():
            raise ValueError("an image has no file name")
        return self.tree.image(stated, file) or file.parent / stated.replace("\\", "/")

    def own_image(self, file: Path, stated: str | None) -> Path:
        """The same for a file that labels one image.

        The file's own name counts most, since renaming a pair leaves the stated name behind.
        """
        tree, stated = self.tree, (stated or "").strip().replace("\\", "/")
        agrees = Path(stated).stem == file.stem
        for name in (stated,) if agrees else (f"{file.stem}.jpg", stated):
            if name and (image := tree.image(name, file, own_split=True)):
                return image
        return file.parent / (Path(stated).name if agrees else f"{file.stem}.jpg")


def stated_size(height: object, width: object) -> tuple[int, int] | None:
    """Tools that do not know an image's size leave it out or write 0."""
    size = round(float(str(height or 0))), round(float(str(width or 0)))
    if size[0] * size[1] > MAX_PIXELS:
        raise ValueError(f"{size[1]} x {size[0]} is over the limit of {MAX_PIXELS:,} pixels")
    return size if min(size) > 0 else None
