"""The types that everything shares: label files become records, and records become samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from rgbz.masks import Mask

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")
DepthKind = Literal["distance", "inverse", "nearness"]


@dataclass(frozen=True, slots=True, eq=False)
class Instances:
    """The N objects in one image, labelled or predicted. N may be zero.

    Attributes:
        classes: the names that `labels` index.
        labels: int64 [N].
        boxes: float64 [N, 4], in pixels: x0, y0, x1, y1, end exclusive.
        masks: N masks, with None for an object that has only a box.
        crowd: bool [N]. A crowd region covers many objects and is not itself a truth.
        scores: float64 [N] for predictions, otherwise None.
        areas: float64 [N], where a label file states the areas that COCO's size ranges go by.
    """

    classes: tuple[str, ...]
    labels: np.ndarray
    boxes: np.ndarray
    masks: tuple[Mask | None, ...]
    crowd: np.ndarray
    scores: np.ndarray | None = None
    areas: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        classes: Sequence[str],
        labels: ArrayLike = (),
        boxes: ArrayLike | None = None,
        masks: Sequence[Mask | None] | None = None,
        crowd: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        areas: ArrayLike | None = None,
    ) -> Self:
        """Build from lists or arrays. Boxes that are left out are taken from the masks."""
        labels = np.asarray(labels, np.int64)
        if boxes is None:
            boxes = [mask.box for mask in masks or () if mask is not None]
        return cls(
            tuple(classes),
            labels,
            np.asarray(boxes, np.float64).reshape(len(labels), 4),
            (None,) * len(labels) if masks is None else tuple(masks),
            np.zeros(len(labels), bool) if crowd is None else np.asarray(crowd, bool),
            None if scores is None else np.asarray(scores, np.float64),
            None if areas is None else np.asarray(areas, np.float64),
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> Self:
        """The objects chosen by a position, a slice, positions or a boolean mask."""
        chosen = np.atleast_1d(np.arange(len(self))[index])
        return type(self)(
            self.classes,
            self.labels[chosen],
            self.boxes[chosen],
            tuple(self.masks[i] for i in chosen),
            self.crowd[chosen],
            None if self.scores is None else self.scores[chosen],
            None if self.areas is None else self.areas[chosen],
        )

    @property
    def names(self) -> list[str]:
        """Each object's class name."""
        return [self.classes[label] for label in self.labels]

    @property
    def has_mask(self) -> np.ndarray:
        """bool [N]."""
        return np.array([mask is not None for mask in self.masks], bool)

    def scoring(self, least: float) -> Self:
        """The predictions whose score is at least this. Labels have no scores, and all stay."""
        return self if self.scores is None else self[self.scores >= least]

    def relabelled(self, classes: tuple[str, ...]) -> Self:
        """The objects whose class is among `classes`, with labels that index those."""
        if classes == self.classes:
            return self
        labels = np.array([classes.index(n) if n in classes else -1 for n in self.names], np.int64)
        return replace(self, classes=classes, labels=labels)[labels >= 0]


@dataclass(frozen=True, slots=True)
class DepthFile:
    """Where an image's depth is stored, and how its values turn into metres.

    None stands for whatever the file's type implies.
    """

    path: Path
    scale: float | None = None
    kind: DepthKind | None = None
    missing: float | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """One labelled image, without its pixels.

    Attributes:
        name: the image's path within its data set, with forward slashes. Unique in a source.
        image: the image file.
        size: height and width of the frame that the labels are in.
        instances: the labels.
        depth: the depth map, if it has one.
        source: the name of the source that it came from, such as "real" or "rig".
        split: None until it has been given one.
        group: its scene or sequence, if known. A group never crosses splits.
        id: the label file's own image id, if it has one.
        category_ids: the label file's own id for each class name, if it has them.
        upright: whether the labels follow the image's EXIF rotation, or its stored pixels.
    """

    name: str
    image: Path
    size: tuple[int, int]
    instances: Instances
    depth: DepthFile | None = None
    source: str = "real"
    split: Split | None = None
    group: str | None = None
    id: int | str | None = None
    category_ids: Mapping[str, int] | None = None
    upright: bool = True


@dataclass(frozen=True, slots=True)
class Problem:
    """Something in a data set that was mended, skipped or looks wrong.

    `kind` is a short phrase that like problems share, so that they can be counted.
    """

    file: Path
    kind: str
    detail: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """A data set as it was understood. All its records' labels index `classes`."""

    name: str
    classes: tuple[str, ...]
    records: list[Record]
    problems: list[Problem] = field(default_factory=list)

    def split(self, split: Split) -> list[Record]:
        return [record for record in self.records if record.split == split]


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """One image's pixels and labels.

    Attributes:
        rgb: uint8 [H, W, 3].
        depth: float32 [H, W], in metres along the optical axis, 0 where missing; or None.
        instances: the objects, in this frame.
    """

    rgb: np.ndarray
    depth: np.ndarray | None
    instances: Instances
