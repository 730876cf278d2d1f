"""The folder of a new set: where its files go, whose it is, and the work saved so far."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from rgbz.errors import UserError
from rgbz.files import replacing, write_json
from rgbz.formats.folders import IMAGE_FOLDERS, fold, stem_of
from rgbz.labelling.methods import Made, MadeMask
from rgbz.sample import Record

FORMAT_VERSION = 1
ANNOTATIONS = "annotations.json"
MANIFEST = "label.json"
JOURNAL = ".labelled.jsonl"


def check_apart(out: Path, root: Path, records: Sequence[Record] = ()) -> None:
    """Raise if `out` is in the old set, where its files would be read as the old set's own."""
    homes = {root} | {r.image.parent for r in records}
    homes |= {r.depth.path.parent for r in records if r.depth}
    target = out.resolve()
    for home in sorted(home.resolve() for home in homes):
        if target.is_relative_to(home) or home.is_relative_to(target):
            raise UserError(
                f"out={out} overlaps {home}, which holds the set to label and must not change. "
                "Choose a folder outside it with out=."
            )


def finished_from(out: Path, recipe: dict) -> str | None:
    """The digest of the input from which the set in `out` was finished, if it was.

    Raises unless the folder is new, empty, or holds a set that follows this recipe.
    """
    if not out.exists():
        return None
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
        version, theirs = int(manifest["format"]), manifest["recipe"]
    except (OSError, ValueError, KeyError, TypeError):
        if out.is_dir() and not any(out.glob("[!.]*")):
            return None
        raise UserError(
            f"{out} holds files that labelling might overwrite. Choose a new folder with out=."
        ) from None
    if version > FORMAT_VERSION:
        raise UserError(f"{out} was labelled by a newer rgbz. Upgrade, or choose another out=.")
    if theirs != recipe:
        raise UserError(
            f"{out} holds a set labelled with other settings (see its {MANIFEST}). Choose another "
            "folder with out=, or delete that one."
        )
    return manifest.get("finished") if (out / ANNOTATIONS).exists() else None


def write_manifest(out: Path, recipe: dict, finished: str | None = None) -> None:
    manifest = {"format": FORMAT_VERSION, "recipe": recipe, "finished": finished}
    write_json(out / MANIFEST, manifest, indent=2)


@contextmanager
def locked(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".label.lock", timeout=0):
            yield
    except Timeout:
        raise UserError(f"Another rgbz label is writing {out}. Wait for it to end.") from None


def stems(records: Sequence[Record]) -> list[str]:
    """Each record's path under images/ and depth/, without a suffix.

    No name leads out of those folders, and no two are the same on any file system.
    """
    taken, found = set(), []
    for record in records:
        *folders, name = re.split(r"[/\\:]", record.name)
        folders = [f.lstrip(".") for f in folders if fold(f) not in IMAGE_FOLDERS]
        stem = plain = "/".join([*filter(None, folders), stem_of(name).lstrip(".") or "image"])
        repeat = 1
        while fold(stem) in taken:
            repeat += 1
            stem = f"{plain}-{repeat}"
        taken.add(fold(stem))
        found.append(stem)
    return found


def made_depth_path(out: Path, stem: str) -> Path:
    return out / "depth" / f"{stem}.tiff"


def copied(record: Record, out: Path, stem: str) -> Record:
    """The record with its own copies of its files, byte for byte."""

    def copy(file: Path, folder: str) -> Path:
        target = out / folder / f"{stem}{file.suffix}"
        if file != target:
            with replacing(target) as scratch:
                shutil.copyfile(file, scratch)
        return target

    image, depth = copy(record.image, "images"), record.depth
    if depth:
        is_alpha = depth.path == record.image
        depth = replace(depth, path=image if is_alpha else copy(depth.path, "depth"))
    return replace(record, image=image, depth=depth)


def fingerprint(record: Record, stem: str) -> str:
    """Changes with anything from which the record's new labels are made."""
    files = [record.image, *([record.depth.path] if record.depth else [])]
    objects = record.instances
    return digest(
        [stem, record.size, record.upright, record.depth],
        [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)],
        [objects.names, objects.boxes.tolist(), objects.has_mask.tolist(), objects.crowd.tolist()],
    )


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def save(out: Path, key: str, made: Made) -> None:
    # The line break comes first, to end any line that a kill cut short.
    with (out / JOURNAL).open("a", encoding="utf-8") as journal:
        journal.write(f"\n{json.dumps([key, asdict(made)])}")


def saved(out: Path) -> dict[str, Made]:
    """What an earlier run made before it stopped, by fingerprint."""
    found = {}
    with suppress(FileNotFoundError), (out / JOURNAL).open("rb") as journal:
        for line in journal:
            with suppress(ValueError):
                key, made = json.loads(line)
                found[key] = Made(**made | {"masks": [MadeMask(*m) for m in made["masks"]]})
    return found
