"""Writing files so that a reader, or a crash, never meets half of one."""

import csv
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r", "'")


def cache_folder() -> Path:
    """Where renders and indexes are kept for all runs to share; RGBZ_CACHE moves it."""
    return Path(os.environ.get("RGBZ_CACHE") or user_cache_path("rgbz"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object, indent: int | None = None) -> None:
    write_text(path, json.dumps(value, indent=indent, allow_nan=False) + "\n")


def write_csv(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    """Write rows under the union of their keys; None and missing keys become empty cells.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_MARKS) else value

    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(inert, columns))
        writer.writerows([inert(row.get(column)) for column in columns] for row in rows)
