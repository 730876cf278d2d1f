"""The layout of a rendered set's folder, finished or not."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from rgbz.errors import UserError
from rgbz.files import write_json
from rgbz.masks import Mask
from rgbz.sample import DepthFile, Instances, Record
from rgbz.synth.job import Job, Take

FORMAT_VERSION = 1
ANNOTATIONS = "annotations.json"
MANIFEST = "render.json"
LOCK = ".render.lock"
UNFINISHED = ".takes"

# An image's height and width, and each object's class and compressed run lengths.
Labels = tuple[tuple[int, int], list[tuple[str, str]]]


def image_path(out: Path, number: int) -> Path:
    return out / "images" / f"{number:06}.jpg"


def depth_path(out: Path, number: int) -> Path:
    return out / "depth" / f"{number:06}.tiff"


def check_ownership(out: Path, key: str) -> None:
    """Raise unless the folder is new, empty, or holds some of the set that has this key."""
    if not out.exists():
        return
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
        version, theirs = int(manifest["format"]), manifest["key"]
    except (OSError, ValueError, KeyError, TypeError):
        if out.is_dir() and all(p.name.startswith(".") and p.is_file() for p in out.iterdir()):
            return
        raise UserError(
            f"{out} already holds other files, which rendering might overwrite. "
            "Choose a new or empty folder with out=."
        ) from None
    if version > FORMAT_VERSION:
        raise UserError(f"{out} was rendered by a newer rgbz. Upgrade, or choose another out=.")
    if theirs != key and (out / "images").exists():
        raise UserError(
            f"{out} holds a set rendered with other settings, assets or code (see its "
            f"{MANIFEST}). Choose another folder with out=, or delete that one."
        )


def write_manifest(out: Path, job: Job, key: str) -> None:
    settings = job.settings.model_dump()
    write_json(out / MANIFEST, {"format": FORMAT_VERSION, "key": key, "settings": settings}, 2)


def write_labels(out: Path, take: Take, labels: Sequence[Labels]) -> None:
    """Saved after the take's images and depth, and so the sign that it is whole."""
    write_json(_labels_path(out, take), labels)


def is_saved(out: Path, take: Take) -> bool:
    numbers = [take.first + frame for frame in take.frames]
    files = [path(out, number) for number in numbers for path in (image_path, depth_path)]
    return all(file.exists() for file in (_labels_path(out, take), *files))


def has_frames(out: Path, count: int) -> bool:
    """Whether no image or depth file has gone, as to a program that cleans caches."""
    for first in (image_path(out, 0), depth_path(out, 0)):
        names = set(os.listdir(first.parent)) if first.parent.is_dir() else set()  # noqa: PTH208
        if any(f"{number:06}{first.suffix}" not in names for number in range(count)):
            return False
    return True


def read_records(out: Path, job: Job, take: Take) -> list[Record]:
    records = []
    saved = json.loads(_labels_path(out, take).read_bytes())
    for frame, ((height, width), objects) in zip(take.frames, saved, strict=True):
        size, image = (height, width), image_path(out, take.first + frame)
        labels = [job.classes.index(name) for name, _ in objects]
        masks = [Mask(size, counts) for _, counts in objects]
        records.append(
            Record(
                image.relative_to(out).as_posix(),
                image,
                size,
                Instances.of(job.classes, labels, masks=masks),
                DepthFile(depth_path(out, take.first + frame)),
                group=f"{job.settings.scene}-{take.group:06}",
            )
        )
    return records


def _labels_path(out: Path, take: Take) -> Path:
    return out / UNFINISHED / f"{take.first + take.frames.start}.json"
