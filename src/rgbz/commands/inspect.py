"""`rgbz inspect`: a data set as training will see it, with everything that is wrong with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from rgbz.console import say, table
from rgbz.data.splits import limited, subset
from rgbz.draw.set_sheet import write_sheet
from rgbz.errors import UserError
from rgbz.files import write_text
from rgbz.formats.coco_out import write_coco
from rgbz.formats.folders import absolute
from rgbz.formats.problems import printable, summarise, write_problems
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from rgbz.formats.survey import Look, leaks, look_at
from rgbz.labelling import marks
from rgbz.sample import SPLITS, Problem, Record, Source, Split
from rgbz.settings import Fraction

_STAMP = "Written by rgbz inspect"
_TOO_SMALL = 16


class Config(ReadSettings):
    path: str
    limit: PositiveInt | None
    share: Fraction | None
    size: PositiveInt
    pictures: NonNegativeInt
    out: Path


def run(config: Config) -> None:
    out = config.out
    _protect(out / "annotations.json")
    as_read = read_source(config, strict=False)
    source, looks = _surveyed(limited(as_read, config.limit))
    records = source.records
    stated = {record.name: record.split for record in as_read.records}
    by_name = marks.earlier_marks(absolute(config.path))
    marked = [by_name.get(record.name, {}) for record in records]
    origin = marks.coco_info(marked) if any(marked) else {}
    summary = "\n\n".join(
        part
        for part in (
            f"{config.path}: {len(records):,} images",
            f"{origin['description']}." if origin else "",
            _splits(records, as_read, stated),
            _classes(source, config.size),
            _depth(records, looks),
            _problems(source.problems),
        )
        if part
    )
    summary = printable(summary)
    write_coco(
        out / "annotations.json",
        records,
        source.classes,
        origin | {"description": f"{_STAMP}. {origin['description']}" if origin else _STAMP},
        [
            look.depth | _made(record, stated) | ({marks.KEY: own} if own else {})
            for record, look, own in zip(records, looks, marked, strict=True)
        ],
    )
    write_text(out / "summary.txt", summary + "\n")
    write_problems(out / "problems.csv", source.problems)
    sound = [r for r, look in zip(records, looks, strict=True) if look.thumbnail is not None]
    sheet = out / "contact_sheet.png"
    if shown := _spread(sound, config.pictures):
        write_sheet(sheet, shown, (f"{record.split}: {record.image.name}" for record in shown))
    else:
        sheet.unlink(missing_ok=True)
    say(f"{summary}\n\nThe labels in COCO form, this summary and the pictures are in {out}")


def _protect(target: Path) -> None:
    """`out` may be a data set's own folder, whose labels often have this very name."""
    if target.is_file():
        with target.open("rb") as file:
            if _STAMP.encode() not in file.read(256):
                raise UserError(f"{target} holds labels that would be lost. Choose another out.")


def _made(record: Record, stated: dict[str, Split | None]) -> dict[str, bool]:
    return {} if record.split == stated[record.name] else {"split_made": True}


def _surveyed(source: Source) -> tuple[Source, list[Look]]:
    """The source without what failed to decode, and what each remaining image showed."""
    looks = look_at(source.records)
    problems = [*source.problems, *(problem for look in looks for problem in look.problems)]
    problems += leaks(source.records, looks)
    # With no sound image at all, the labels are still worth counting and converting.
    all_fail = all(look.thumbnail is None for look in looks)
    kept = [
        (record if look.depth else replace(record, depth=None), look)
        for record, look in zip(source.records, looks, strict=True)
        if all_fail or look.thumbnail is not None
    ]
    source = replace(source, records=[record for record, _ in kept], problems=problems)
    return source, [look for _, look in kept]


def _splits(records: Sequence[Record], as_read: Source, stated: dict[str, Split | None]) -> str:
    rows = []
    for split in SPLITS:
        own = [record for record in records if record.split == split]
        objects = [record.instances for record in own]
        rows.append(
            (
                split,
                len(own),
                sum(map(len, objects)),
                sum(int(some.has_mask.sum()) for some in objects),
                sum(int(some.crowd.sum()) for some in objects),
                sum(not len(some) for some in objects),
                sum(record.depth is not None for record in own),
                len({record.group for record in own} - {None}) or None,
            )
        )
    header = ("split", "images", "objects", "masks", "crowds", "empty", "depth", "groups")
    text = table(header, rows)
    if not any(_made(record, stated) for record in records):
        return text
    images, counts = Counter(stated.values()), Counter[str | None]()
    for record in as_read.records:
        counts[record.split] += len(record.instances)
    had = [f"{s} ({images[s]:,} images, {counts[s]:,} objects)" for s in SPLITS if images[s]]
    text += f"\nThese splits were made as in training: the set has {' and '.join(had) or 'none'}."
    if all(record.group is None for record in records):
        text += (
            "\nIf some images are frames of one video or scene, set groups= to keep them together."
        )
    return text


def _classes(source: Source, size: int) -> str:
    records = source.records
    counts = [len(record.instances) for record in records]
    if not sum(counts):
        return "There are no objects."
    labels = np.concatenate([record.instances.labels for record in records])
    boxes = np.concatenate([record.instances.boxes for record in records])
    splits = np.repeat([str(record.split) for record in records], counts)
    sides = np.sqrt(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1))
    small = sides * size / np.repeat([max(r.size) for r in records], counts) < _TOO_SMALL
    rows = []
    for label in np.unique(labels):
        own = labels == label
        spread = " / ".join(f"{side:.0f}" for side in np.percentile(sides[own], [5, 50, 95]))
        per_split = [int((splits[own] == split).sum()) for split in SPLITS]
        rows.append((source.classes[label], *per_split, spread, int(small[own].sum())))
    text = table(("class", *SPLITS, "size in px, 5% / 50% / 95%", "too small"), rows)
    text += (
        f"\n{small.sum():,} of {len(small):,} objects are too small: under {_TOO_SMALL} px at "
        f"data.size={size}."
    )
    if unused := sorted(set(source.classes) - {row[0] for row in rows}):
        text += f"\nClasses without objects: {', '.join(unused)}."
    return text


def _depth(records: Sequence[Record], looks: Sequence[Look]) -> str:
    measured = [look.depth for look in looks if look.depth]
    if not measured:
        return "No depth."
    near, far, missing = (
        np.array([value for figures in measured if (value := figures[key]) is not None])
        for key in ("depth_min", "depth_max", "depth_missing")
    )
    text = f"Depth for {len(measured):,} of {len(looks):,} images"
    if len(near):
        text += (
            f", from {near.min():,.2f} to {far.max():,.2f} m "
            f"(typically {np.median(near):,.2f} to {np.median(far):,.2f} m)"
        )
    if any(
        d and d.kind in ("nearness", "inverse") and not d.scale for d in (r.depth for r in records)
    ):
        text += ".\nMaps with bright as near have no unit: for true metres, set depth.scale"
    return f"{text}.\nHoles: {missing.mean():.1%} of pixels, and {missing.max():.1%} at most."


def _problems(problems: Sequence[Problem]) -> str:
    if not problems:
        return "No problems."
    return "\n".join(["Problems, all of which are in problems.csv:", *summarise(problems, 10)])


def _spread(records: Sequence[Record], count: int) -> list[Record]:
    """Images spread over the classes, and evenly over the splits."""
    shown: list[Record] = []
    for position, split in enumerate(reversed(SPLITS)):
        own = [record for record in records if record.split == split]
        shown = subset(own, (count - len(shown)) // (len(SPLITS) - position)) + shown
    return shown
