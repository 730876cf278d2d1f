"""What makes a run the same run: its settings, its data and the code that trains it."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from rgbz.sample import Record
from rgbz.training.settings import RunSettings

_PACKAGE = Path(__file__).parents[1]
# These cannot change what a run learns or scores.
_ASIDE = {"analysis", "commands", "draw", "export", "labelling", "prediction", "study", "cli.py"}


def run_id(settings: RunSettings, records: Iterable[Record], weights: Path | None) -> str:
    """Where a run is written, how it is logged and how many workers load it play no part."""
    described = settings.model_dump(exclude={"out": True, "logger": True, "data": {"workers"}})
    digest = hashlib.sha256(json.dumps([described, code_id()], sort_keys=True).encode())
    if weights is not None:
        digest.update(_stamp(weights))
    categories = None
    for record in records:
        if categories != (categories := (record.instances.classes, record.category_ids)):
            digest.update(repr(categories).encode())
        digest.update(b"".join(_labels(record)) + _stamp(record.image) + repr(record.id).encode())
        digest.update(b"" if record.depth is None else _stamp(record.depth.path))
    return digest.hexdigest()[:12]


@cache
def code_id() -> str:
    files = [f for f in _PACKAGE.rglob("*.py") if f.relative_to(_PACKAGE).parts[0] not in _ASIDE]
    files.remove(_PACKAGE / "training" / "tracking.py")
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:12]


def split_id(records: Iterable[Record]) -> str:
    """The same for the same images and labels, wherever they are kept."""
    return hashlib.sha256(b"".join(p for r in records for p in _labels(r))).hexdigest()[:12]


class Fingerprints(dict[Path, int]):
    """A number for each image file that survives renaming and moving, and shows nothing of it.

    A file is read when it is first looked up.
    """

    def __missing__(self, image: Path) -> int:
        with image.open("rb", buffering=0) as file:
            size = file.seek(0, 2)
            digest = hashlib.sha256(str(size).encode())
            for quarter in range(4):
                file.seek(size * quarter // 4)
                digest.update(file.read(2048))
        return self.setdefault(image, int.from_bytes(digest.digest()[:7]))

    def of(self, records: Iterable[Record]) -> set[int]:
        return {self[record.image] for record in records}


def _stamp(file: Path) -> bytes:
    """Reading every image would take minutes on a large set, and an edit changes these."""
    status = file.stat()
    return f"{status.st_size} {status.st_mtime_ns}".encode()


def _labels(record: Record) -> Iterator[bytes]:
    objects = record.instances
    yield repr((record.name, record.size, record.split, record.group, objects.names)).encode()
    yield objects.boxes.tobytes() + objects.crowd.tobytes()
    for mask in filter(None, objects.masks):
        yield from [p.tobytes() for p in mask.polygons] or [mask.rle["counts"].encode()]
