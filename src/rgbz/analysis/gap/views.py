"""Labelled images as 128 px pictures: whole scenes, objects, and objects without backgrounds.

Every image is first resized as the detector would see it, so that a photo's higher resolution is
not taken for a gap. Pixels are kept on disk, and memory does not follow the size of the sets.
"""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from rgbz.analysis.gap import backgrounds
from rgbz.analysis.gap.settings import Selection, View
from rgbz.console import progress
from rgbz.data.frames import Frame, load_frame
from rgbz.data.prefetch import prefetched
from rgbz.data.settings import Preprocessing
from rgbz.errors import UserError
from rgbz.sample import Record

Group = tuple[str, bool, str]

SIDE = 128
TINY, REPEATED = "tiny or empty", "repeated"
_CONTEXT = 1.25  # a crop's side, in longer sides of its box
_SIGNATURE_SIDE = 16
_REMEMBERED = 256
_BATCH = 32


@dataclass(frozen=True)
class Item:
    """What a picture shows. A scene goes by its largest object.

    Attributes:
        position: the object's place among the record's instances.
        background: one of `backgrounds.COLOURS`.
    """

    record: Record
    position: int
    background: str

    @property
    def name(self) -> str:
        """The class."""
        objects = self.record.instances
        return objects.classes[objects.labels[self.position]]


@dataclass(frozen=True)
class Pictures:
    """One view's N pictures, uint8 [N, SIDE, SIDE, 3], the real source's first.

    Each property is an array [N].
    """

    pixels: np.ndarray
    items: Sequence[Item]

    def __len__(self) -> int:
        return len(self.items)

    def batches(self, what: str) -> Iterator[np.ndarray]:
        for start in progress(range(0, len(self), _BATCH), what, unit="batch"):
            yield np.array(self.pixels[start : start + _BATCH])

    @cached_property
    def sources(self) -> np.ndarray:
        return np.array([item.record.source for item in self.items])

    @cached_property
    def real(self) -> np.ndarray:
        return self.sources == self.sources[0]

    @cached_property
    def names(self) -> np.ndarray:
        return np.array([item.name for item in self.items])

    @cached_property
    def backgrounds(self) -> np.ndarray:
        return np.array([item.background for item in self.items])

    @cached_property
    def groups(self) -> np.ndarray:
        return group_numbers(item.record for item in self.items)


@dataclass(frozen=True)
class Views:
    """The pictures of each view, and what was left out.

    Attributes:
        left_out: how many images gave no picture, by view, source and reason.
        masked: whether cut-outs follow the labels' masks, and not estimated outlines.
        outline_iou: the estimated outlines' IoU with the mask, for each object that has one.
    """

    pictures: dict[View, Pictures]
    left_out: Counter[tuple[View, str, str]]
    masked: bool
    outline_iou: list[float]


@dataclass
class _Cut:
    """One image's pictures. `signature` is float32 [2, D]: the scene and its largest object."""

    signature: np.ndarray | None = None
    pictures: dict[View, list[tuple[Item, np.ndarray]]] = field(default_factory=dict)
    outline_iou: list[float] = field(default_factory=list)


def cut_views(
    sources: Mapping[str, Sequence[Record]],
    views: Sequence[View],
    size: int,
    select: Selection,
    scratch: Path | None = None,
) -> Views:
    """Cut the sources, of which the real one is the first, into pictures.

    `size` is the longest side that a detector would see, and `scratch` a folder for the pixels.
    """
    records = [r for each in sources.values() for r in sorted(each, key=_in_order)]
    # Exact outlines on one side and rough ones on the other would themselves be a gap.
    masked = all((r.instances.has_mask | r.instances.crowd).all() for r in records)
    files = {view: tempfile.TemporaryFile(dir=scratch) for view in views}  # noqa: SIM115
    items: dict[View, list[Item]] = {view: [] for view in files}
    repeats = {source: _Repeats(select.repeat) for source in sources}
    left_out: Counter[tuple[View, str, str]] = Counter()
    outline_iou = []
    cuts = prefetched(lambda record: _cut(record, views, size, select, masked), records)
    for record, cut in zip(records, progress(cuts, "Reading", len(records)), strict=True):
        if cut.signature is not None and repeats[record.source].has_seen(cut.signature):
            left_out.update((view, record.source, REPEATED) for view in files)
            continue
        outline_iou += cut.outline_iou
        for view, file in files.items():
            left_out[view, record.source, TINY] += view not in cut.pictures
            for item, pixels in cut.pictures.get(view, ()):
                items[view].append(item)
                file.write(pixels.tobytes())
    pictures = {}
    for view, file in files.items():
        with file:
            if lacking := sources.keys() - {item.record.source for item in items[view]}:
                raise UserError(
                    f"data.{min(lacking)} has no object of {select.least_pixels} px or more in "
                    f"the {view} view. Lower select.least_pixels, or leave {view} out of views=."
                )
            file.flush()
            shape = len(items[view]), SIDE, SIDE, 3
            pictures[view] = Pictures(np.memmap(file, np.uint8, "r", shape=shape), items[view])
    return Views(pictures, left_out, masked, outline_iou)


def group_of(record: Record) -> Group:
    """An image in no group is one of its own, which its objects share."""
    return record.source, record.group is None, record.group or record.name


def group_numbers(records: Iterable[Record]) -> np.ndarray:
    numbers: dict[Group, int] = {}
    return np.array([numbers.setdefault(group_of(record), len(numbers)) for record in records])


def resized(pixels: np.ndarray, side: int, window: np.ndarray | None = None) -> np.ndarray:
    """The picture, or a window of it (x0, y0, x1, y1), stretched to a square."""
    box = None if window is None else tuple(window.tolist())
    return np.asarray(Image.fromarray(pixels).resize((side, side), Image.Resampling.BICUBIC, box))


class _Repeats:
    """Finds exact copies anywhere in a source, and near ones among the last frames kept."""

    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance
        self.copies: set[bytes] = set()
        self.recent = np.full((_REMEMBERED, 2, 3 * _SIGNATURE_SIDE**2), np.inf, np.float32)

    def has_seen(self, signature: np.ndarray) -> bool:
        digest = hashlib.sha256(signature.tobytes()).digest()
        # Two scenes of empty sky are alike without being repeats, so the objects must match too.
        apart = np.sqrt(np.square(self.recent - signature).mean(axis=2)).max(axis=1)
        if digest in self.copies or apart.min() < self.tolerance:
            return True
        self.recent[len(self.copies) % _REMEMBERED] = signature
        self.copies.add(digest)
        return False


def _in_order(record: Record) -> tuple[str, str]:
    return record.group or "", record.name


def _cut(record: Record, views: Sequence[View], size: int, select: Selection, masked: bool) -> _Cut:
    if record.instances.crowd.all():
        return _Cut()
    frame = load_frame(record, Preprocessing(channels="rgb", size=size))
    sides = np.sqrt((frame.boxes[:, 2:] - frame.boxes[:, :2]).prod(axis=1))
    order = [i for i in np.argsort(-sides, kind="stable").tolist() if not frame.crowd[i]]
    windows = None, _window(frame.boxes[order[0]], frame.shape)
    signature = np.array([resized(frame.rgb, _SIGNATURE_SIDE, w).ravel() for w in windows])
    cut = _Cut(signature / np.float32(255))
    in_scene = sides[order[0]] * SIDE / np.sqrt(np.prod(frame.shape))
    if "scenes" in views and in_scene >= select.least_pixels:
        item = Item(record, order[0], backgrounds.colour_behind(frame.rgb, frame.boxes))
        cut.pictures["scenes"] = [(item, resized(frame.rgb, SIDE))]
    if {"objects", "cutouts"} & set(views):
        large = [i for i in order if sides[i] >= select.least_pixels]
        # Each class's largest comes first, so that a flock does not crowd out a lone kite.
        labels = frame.labels[large].tolist()
        turns = {i: labels[:n].count(labels[n]) for n, i in enumerate(large)}
        for position in sorted(large, key=turns.__getitem__)[: select.objects_per_image]:
            _add_object(cut, record, frame, position, "cutouts" in views, masked)
    return cut


def _add_object(
    cut: _Cut, record: Record, frame: Frame, position: int, cutout: bool, masked: bool
) -> None:
    window = _window(frame.boxes[position], frame.shape)
    crop = resized(frame.rgb, SIDE, window)
    box = (frame.boxes[position] - np.tile(window[:2], 2)) * SIDE
    box /= np.tile(window[2:] - window[:2], 2)
    item = Item(record, position, backgrounds.colour_behind(crop, box[None]))
    cut.pictures.setdefault("objects", []).append((item, crop))
    if not cutout:
        return
    row = frame.mask_rows[position]
    mask = None if row < 0 else resized(frame.masks[row], SIDE, window)
    outline = mask if masked and mask is not None else backgrounds.estimated_outline(crop, box)
    cut.pictures.setdefault("cutouts", []).append((item, backgrounds.hidden(crop, outline)))
    if mask is not None and not masked:
        ours, true = outline > 127, mask > 127
        cut.outline_iou.append(float((ours & true).sum() / max((ours | true).sum(), 1)))


def _window(box: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A square around a box, moved and cut to lie within the image: padding would be a clue."""
    limits = np.array(shape[::-1], float)
    extent = np.minimum(max(_CONTEXT * (box[2:] - box[:2]).max(), 1), limits)
    corner = np.clip((box[:2] + box[2:] - extent) / 2, 0, limits - extent)
    return np.concatenate([corner, np.minimum(corner + extent, limits)])
