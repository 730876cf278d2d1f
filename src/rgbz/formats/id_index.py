"""Pictures of instance ids as run-length masks: decoded in parallel, and only ever once.

Results go into a database in the cache as they come, so that a stopped job loses little.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from rgbz.console import progress
from rgbz.errors import UserError
from rgbz.files import cache_folder
from rgbz.formats.images import opened
from rgbz.formats.limits import MAX_OBJECTS
from rgbz.formats.reading import Reading
from rgbz.formats.shapes import UNNAMED, Shape
from rgbz.masks import Mask

_DATABASE = "id-maps-2.sqlite"
_BATCH = 128


def read_ids(path: Path) -> np.ndarray:
    """Whole numbers [H, W]: grey values, a palette's indices, or R * 65536 + G * 256 + B."""
    with opened(path) as image:
        if image.mode in ("RGB", "RGBA"):
            packed = np.frombuffer(image.convert("RGB").tobytes("raw", "BGRX"), "<u4")
            return packed.reshape(image.height, image.width) & 0xFFFFFF
        ids = np.asarray(image.getchannel(0) if len(image.getbands()) > 1 else image)
    return ids if ids.dtype.kind in "ui" else ids.astype(np.int64)


def masks_of(ids: np.ndarray) -> dict[int, Mask]:
    """A mask for each id but 0 in [H, W], from one pass over the pixels however many there are."""
    height, width = ids.shape
    changes = np.empty(ids.shape, bool)
    changes[0] = True
    changes[0, 1:] = ids[0, 1:] != ids[-1, :-1]
    np.not_equal(ids[1:], ids[:-1], out=changes[1:])
    rows, columns = np.divmod(np.flatnonzero(changes), width)
    starts = np.sort(columns * height + rows)
    runs = np.stack([starts, np.append(starts[1:], ids.size)], 1)
    values = ids[starts % height, starts // height]
    order = np.argsort(values, kind="stable")
    present, firsts = np.unique(values[order], return_index=True)
    if len(present) > MAX_OBJECTS + 1:
        raise ValueError(f"{len(present):,} ids are over the limit of {MAX_OBJECTS:,} an image")
    masks = {}
    for value, own in zip(present.tolist(), np.split(runs[order], firsts[1:]), strict=True):
        if value:
            counts = np.diff(own.ravel(), prepend=0, append=ids.size).tolist()
            counts = counts if counts[-1] else counts[:-1]
            masks[value] = Mask.from_rle({"size": [height, width], "counts": counts})
    return masks


def index_id_maps(
    files: Sequence[Path], reading: Reading
) -> Iterator[tuple[Path, tuple[int, int], dict[int, Shape]]]:
    """Each file that can be read, with its size and its objects by id."""
    with (
        closing(_connect()) as database,
        ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as pool,
        progress(None, "Indexing id maps", len(files)) as bar,
    ):
        for start in range(0, len(files), _BATCH):
            batch = files[start : start + _BATCH]
            stamps = {file: _stamp(file) for file in batch}
            query = "SELECT masks FROM maps WHERE path = ? AND stamp = ?"
            rows = {
                file: database.execute(query, (os.fsencode(file), stamp)).fetchone()
                for file, stamp in stamps.items()
            }
            jobs = {file: pool.submit(_packed, file) for file in batch if rows[file] is None}
            fresh = {}
            for file, job in jobs.items():
                with reading.parsing("as an id map", file):
                    fresh[file] = job.result()
            with database:
                database.executemany(
                    "INSERT OR REPLACE INTO maps VALUES (?, ?, ?)",
                    [(os.fsencode(file), stamps[file], packed) for file, packed in fresh.items()],
                )
            for file in batch:
                if packed := rows[file][0] if rows[file] else fresh.get(file):
                    yield file, *_unpacked(packed)
            bar.update(len(batch))


def _connect() -> sqlite3.Connection:
    path = cache_folder() / _DATABASE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=120)
        database.execute("CREATE TABLE IF NOT EXISTS maps (path PRIMARY KEY, stamp, masks)")
    except (OSError, sqlite3.Error) as error:
        raise UserError(
            f"The index {path} cannot be used ({error}). Delete it, or set RGBZ_CACHE to a "
            "folder that you can write to."
        ) from error
    return database


def _stamp(file: Path) -> str:
    try:
        status = file.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _packed(file: Path) -> bytes:
    ids = read_ids(file)
    objects = [(i, m.rle["counts"], m.box.tolist(), m.area) for i, m in masks_of(ids).items()]
    return zlib.compress(json.dumps([ids.shape, objects]).encode(), 1)


def _unpacked(packed: bytes) -> tuple[tuple[int, int], dict[int, Shape]]:
    (height, width), objects = json.loads(zlib.decompress(packed))
    size = height, width
    return size, {
        i: Shape(UNNAMED, f"with id {i}", tuple(box), (), Mask(size, counts), area=area, sound=True)
        for i, counts, box, area in objects
    }
