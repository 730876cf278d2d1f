"""Decoding a whole data set, to measure its depth and find what headers do not show."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from rgbz.console import progress
from rgbz.errors import UserError
from rgbz.formats.depth import read_depth
from rgbz.formats.folders import exists
from rgbz.formats.images import opened, rgb_of
from rgbz.sample import SPLITS, Problem, Record

_THUMBNAIL, _DRAFT = 24, 192
# Grey levels. Saving a photo again, smaller or rougher, seldom moves a cell of its thumbnail more.
_SAME_WITHIN = 8


@dataclass(slots=True)
class Look:
    """What one image's pixels showed.

    Attributes:
        thumbnail: uint8 [24, 24, 3], or None if the image could not be decoded.
        depth: `depth_min` and `depth_max` in metres and `depth_missing`, if it has sound depth.
    """

    thumbnail: np.ndarray | None = None
    depth: dict[str, float | None] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def look_at(records: Sequence[Record]) -> list[Look]:
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        return list(progress(pool.map(_look, records), "Decoding", len(records)))
    finally:
        pool.shutdown(cancel_futures=True)


def leaks(records: Sequence[Record], looks: Sequence[Look]) -> Iterator[Problem]:
    """Pictures that are in two splits, resized or saved again, and groups that are."""
    pictures = defaultdict(list)
    for record, look in zip(records, looks, strict=True):
        if look.thumbnail is not None:
            pictures[record.split].append((record, look.thumbnail))
    for first, second in combinations([split for split in SPLITS if pictures[split]], 2):
        yield from _copies(pictures[first], pictures[second])
    spread: dict[str, dict[str, Path]] = defaultdict(dict)
    for record in records:
        if record.group is not None and record.split:
            spread[record.group].setdefault(record.split, record.image)
    for group, splits in spread.items():
        if len(splits) > 1:
            detail = f"{group} is in {' and '.join(splits)}"
            yield Problem(next(iter(splits.values())), "group in two splits", detail)


def _copies(
    originals: list[tuple[Record, np.ndarray]], others: list[tuple[Record, np.ndarray]]
) -> Iterator[Problem]:
    def coarse(pictures: list[tuple[Record, np.ndarray]]) -> np.ndarray:
        cells = [cv2.resize(t, (3, 3), interpolation=cv2.INTER_AREA) for _, t in pictures]
        return np.reshape(cells, (len(cells), -1))

    # A copy is about a level off in each of the 27 values, so the search reaches little further.
    _, nearest = KDTree(coarse(originals)).query(coarse(others), k=8, distance_upper_bound=10)
    for (record, thumbnail), candidates in zip(others, nearest, strict=True):
        for original, twin in (originals[i] for i in candidates if i < len(originals)):
            # JPEG keeps brightness far better than colour, which the coarse search has compared.
            greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (thumbnail, twin)]
            if cv2.absdiff(greys[0], greys[1]).max() <= _SAME_WITHIN:
                detail = f"in {record.split}, and as {original.name} in {original.split}"
                yield Problem(record.image, "same picture in two splits", detail)
                break


def _look(record: Record) -> Look:
    look = Look()
    if not exists(record.image):
        return look
    try:
        with opened(record.image) as image:
            image.draft(None, (_DRAFT, _DRAFT))  # a JPEG is read to its end, but decoded smaller
            rgb = rgb_of(image, record.upright)
        look.thumbnail = cv2.resize(rgb, (_THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
        if record.depth is None and _has_shaded_alpha(record.image):
            detail = "if it holds depth, set depth.path=alpha"
            look.problems.append(Problem(record.image, "alpha channel, not used", detail))
    except UserError as error:
        look.problems.append(Problem(record.image, "corrupt image", str(error)))
        return look
    if record.depth:
        try:
            depth = read_depth(record.depth, record.size, record.image)
            _measure(depth, record.depth.path, look)
        except UserError as error:
            look.problems.append(Problem(record.depth.path, "unusable depth", str(error)))
    return look


def _has_shaded_alpha(path: Path) -> bool:
    with opened(path) as image:
        return "A" in image.getbands() and image.getchannel("A").getextrema() != (255, 255)


def _measure(depth: np.ndarray, file: Path, look: Look) -> None:
    known = depth[depth > 0]
    near, far = (float(known.min()), float(known.max())) if known.size else (None, None)
    look.depth = {
        "depth_min": near and round(near, 6),
        "depth_max": far and round(far, 6),
        "depth_missing": 1 - known.size / depth.size,
    }
    if near is None:
        look.problems.append(Problem(file, "depth that is all missing"))
    elif near == far and known.size == depth.size:
        look.problems.append(Problem(file, "flat depth", f"{near:g} m everywhere"))
    elif not ((known != near) & (known != far)).any():
        detail = "a mask saved as depth gives the answer away"
        look.problems.append(Problem(file, "binarised depth", detail))
