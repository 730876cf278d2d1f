"""Rendering a whole data set, into a folder or into the cache that all runs share.

Importing this module, and finding a set in the cache, do not load Mitsuba.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from rgbz.console import progress, say
from rgbz.files import cache_folder
from rgbz.formats.coco_out import write_coco
from rgbz.sample import Record
from rgbz.synth import folder
from rgbz.synth.job import Job, catalogue_of
from rgbz.synth.settings import RenderSettings
from rgbz.synth.workers import render_takes


def renderable(settings: RenderSettings) -> tuple[str, ...]:
    """The classes that `settings.classes` may name."""
    return catalogue_of(settings).classes


def render_set(
    settings: RenderSettings, out: Path, like: Sequence[Record] = (), workers: int | None = None
) -> None:
    """Write annotations.json, images/ and depth/ under `out`, or finish doing so.

    Args:
        like: real training images, whose shapes, object sizes and counts the frames follow.
        workers: how many processes to use; by default one a core. The result is the same.
    """
    job = Job.of(settings, like)
    _finish(job, job.key(), out, workers)


def cached_set(settings: RenderSettings, like: Sequence[Record] = ()) -> Path:
    """The folder of the set that `render_set` would write, rendered now unless it is there."""
    job = Job.of(settings, like)
    key = job.key()
    out = cache_folder() / "renders" / f"{_title(settings)}-{key}"
    _finish(job, key, out)
    return out


def _title(settings: RenderSettings) -> str:
    return "stand-in" if settings.stand_in else settings.scene


def _finish(job: Job, key: str, out: Path, workers: int | None = None) -> None:
    folder.check_ownership(out, key)
    if _is_whole(job, out):
        return
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / folder.LOCK)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        say(f"Waiting for another process that is rendering into {out}")
        lock.acquire()
    try:
        folder.check_ownership(out, key)
        if not _is_whole(job, out):
            folder.write_manifest(out, job, key)
            _render(job, out, workers)
    finally:
        lock.release()


def _is_whole(job: Job, out: Path) -> bool:
    return (out / folder.ANNOTATIONS).exists() and folder.has_frames(out, job.settings.count)


def _render(job: Job, out: Path, workers: int | None) -> None:
    takes, count = job.takes(), job.settings.count
    if missing := [take for take in takes if not folder.is_saved(out, take)]:
        done = count - sum(len(take.frames) for take in missing)
        with progress(None, f"Rendering {_title(job.settings)}", count, "frame", done) as bar:
            for take in render_takes(job, missing, out, workers):
                bar.update(len(take.frames))
    records = [record for take in takes for record in folder.read_records(out, job, take)]
    info = {"description": f"{_title(job.settings)} frames rendered by rgbz"}
    write_coco(out / folder.ANNOTATIONS, records, job.classes, info)
    shutil.rmtree(out / folder.UNFINISHED)
    for scrap in out.glob("*/.partial-*"):  # left by workers that were killed
        scrap.unlink()
