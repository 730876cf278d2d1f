"""Making the splits that a set lacks, and taking subsets: the same ones for every seed."""

import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rgbz.sample import Record, Source, Split

_HELD_OUT_SHARE = 0.15
_MOST_OVERSHOOT = 1.5  # so that one long video is trained on, and does not become the test split


def with_splits(source: Source) -> Source:
    """Keep the splits that the set has, and cut any missing val or test from its training images.

    Whole groups move, spread over the classes, until each new split has 15% of the images. A set
    with no training images at all, such as a lone val2017, is split afresh.
    """
    named = {record.split for record in source.records}
    if not named & {"train", None}:
        named = {None}
        source = replace(source, records=[replace(r, split=None) for r in source.records])
    pool = [record for record in source.records if record.split in ("train", None)]
    groups: dict[str, list[Record]] = defaultdict(list)
    for record in pool:
        groups[_group(record)].append(record)

    placed: dict[str, Split] = {}
    # Starting half a step in leaves a class that has a single group to training.
    waiting = deque(_interleaved(groups, start=0.5))
    held_out: tuple[Split, ...] = ("test", "val")
    for position, split in enumerate(missing := [s for s in held_out if s not in named]):
        taken, wanted = 0, _HELD_OUT_SHARE * len(pool)
        while taken < wanted and len(waiting) > len(missing) - position:
            fitting = (g for g in waiting if taken + len(groups[g]) <= _MOST_OVERSHOOT * wanted)
            group = next(fitting, None)
            if group is None and taken:
                break
            group = group or min(waiting, key=lambda g: len(groups[g]))
            waiting.remove(group)
            placed[group] = split
            taken += len(groups[group])

    def place(record: Record) -> Record:
        if record.split not in ("train", None):
            return record
        split = placed.get(_group(record), "train")
        return record if split == record.split else replace(record, split=split)

    return replace(source, records=[place(record) for record in source.records])


def subset(records: Sequence[Record], count: int | None) -> list[Record]:
    """That many records, spread over the classes. A smaller subset is part of every larger one."""
    if count is None or count >= len(records):
        return list(records)
    chosen = set(_interleaved({record.name: [record] for record in records}, start=0)[:count])
    return [record for record in records if record.name in chosen]


def limited(source: Source, count: int | None) -> Source:
    """The set with all its splits, and a `subset` of its training images."""
    source = with_splits(source)
    kept = set(subset(source.split("train"), count))
    return replace(source, records=[r for r in source.records if r.split != "train" or r in kept])


def _group(record: Record) -> str:
    return f"image {record.name}" if record.group is None else f"group {record.group}"


def _interleaved(groups: dict[str, list[Record]], start: float) -> list[str]:
    """The groups in a fixed, shuffled order, in which every prefix holds the classes in proportion.

    A group stands for its rarest class.
    """
    names = {key: _class_names(records) for key, records in groups.items()}
    frequency = Counter(name for present in names.values() for name in present)
    strata: dict[str, list[str]] = defaultdict(list)
    for key in sorted(
        groups, key=lambda key: hashlib.sha256(key.encode(errors="replace")).digest()
    ):
        strata[min(names[key], key=lambda name: (frequency[name], name), default="")].append(key)
    turns = [
        ((rank + start) / len(keys), stratum, key)
        for stratum, keys in strata.items()
        for rank, key in enumerate(keys)
    ]
    return [key for *_, key in sorted(turns)]


def _class_names(records: Iterable[Record]) -> set[str]:
    return {name for record in records for name in record.instances.names}
