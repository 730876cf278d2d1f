"""A split's truths and detections, seen as boxes or as masks. Every metric starts from this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from hotcoco import primitives

from rgbz.masks import Mask
from rgbz.sample import Instances, Record

Kind = Literal["box", "mask"]
KINDS: tuple[Kind, ...] = ("box", "mask")


@dataclass(frozen=True)
class Overlaps:
    """How one image's D detections, best score first, meet its T truths. Crowds are not truths.

    Attributes:
        truths: int [T], each truth's label.
        labels: int [D].
        scores: float [D].
        iou: float [D, T], whatever the classes.
        in_crowd: bool [D]: at least half inside a crowd region of the detection's class.
    """

    truths: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    iou: np.ndarray
    in_crowd: np.ndarray

    def scoring(self, least: float) -> "Overlaps":
        kept = slice(np.count_nonzero(self.scores >= least))
        return Overlaps(
            self.truths, self.labels[kept], self.scores[kept], self.iou[kept], self.in_crowd[kept]
        )


@dataclass(frozen=True)
class Shapes:
    """The images that one kind of shape is scored on. All labels index `classes`.

    Images are in order of id, then name, and detections in order of score. COCO breaks tied
    scores that way, so the order in which images arrived changes nothing.
    """

    kind: Kind
    classes: tuple[str, ...]
    records: list[Record]
    truths: list[Instances]
    found: list[Instances]

    @classmethod
    def of(
        cls,
        kind: Kind,
        records: Sequence[Record],
        found: Sequence[Instances],
        classes: Sequence[str],
    ) -> Self:
        """Join by class name; objects of other classes are left out.

        Masks are scored on the images in which every truth has one, and a detection without one
        does not count. If there are no masks, or the detector gives none, no image is left.
        """
        classes = tuple(classes)
        images = [
            (record, record.instances.relabelled(classes), detections.relabelled(classes))
            for record, detections in zip(records, found, strict=True)
        ]
        images.sort(key=lambda image: _place(image[0]))
        if kind == "mask":
            images = [
                (record, _crowds_masked(truth, record.size), _masked(detections))
                for record, truth, detections in images
                if (truth.has_mask | truth.crowd).all()
            ]
            boxes_only = any(map(len, found)) and not any(f.has_mask.any() for f in found)
            if boxes_only or all(truth.crowd.all() for _, truth, _ in images):
                images = []
        return cls(
            kind,
            classes,
            [record for record, _, _ in images],
            [truth for _, truth, _ in images],
            [_ranked(detections) for _, _, detections in images],
        )

    @cached_property
    def overlaps(self) -> list[Overlaps]:
        return list(map(self._overlaps, self.truths, self.found))

    def _overlaps(self, truth: Instances, found: Instances) -> Overlaps:
        # Against a crowd, these kernels give the share of the detection that lies inside it.
        if not len(truth) or not len(found):
            iou = np.zeros((len(found), len(truth)))
        elif self.kind == "box":
            iou = primitives.bbox_iou(xywh(found.boxes), xywh(truth.boxes), truth.crowd)
        else:
            iou = primitives.mask_iou(run_lengths(found), run_lengths(truth), truth.crowd)
        own_crowd = truth.crowd & (found.labels[:, None] == truth.labels)
        return Overlaps(
            truth.labels[~truth.crowd],
            found.labels,
            scores_of(found),
            iou[:, ~truth.crowd],
            (own_crowd & (iou >= 0.5)).any(axis=1),
        )


def group_numbers(records: Sequence[Record]) -> np.ndarray:
    """int [N], from 0: each record's group. One that has none is a group of its own."""
    numbers: dict[object, int] = {}
    keys = (i if r.group is None else (r.source, r.group) for i, r in enumerate(records))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def xywh(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def run_lengths(instances: Instances) -> list:
    return [mask.rle for mask in instances.masks if mask is not None]


def scores_of(found: Instances) -> np.ndarray:
    """Labels that stand in for predictions are certain."""
    return np.ones(len(found)) if found.scores is None else found.scores


def _place(record: Record) -> tuple:
    number = record.id if isinstance(record.id, int) else 0
    return number, record.name, record.source


def _ranked(found: Instances) -> Instances:
    scores = scores_of(found)
    return found[np.argsort(-scores, kind="stable")] if (scores[1:] > scores[:-1]).any() else found


def _masked(found: Instances) -> Instances:
    has_mask = found.has_mask
    return found if has_mask.all() else found[has_mask]


def _crowds_masked(truth: Instances, size: tuple[int, int]) -> Instances:
    """A crowd region that has only a box covers that box."""
    if truth.has_mask.all():
        return truth
    masks = (
        Mask.from_polygons([box[[0, 1, 2, 1, 2, 3, 0, 3]]], size) if mask is None else mask
        for mask, box in zip(truth.masks, truth.boxes, strict=True)
    )
    return replace(truth, masks=tuple(masks))
