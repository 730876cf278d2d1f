"""Why F1 is below 1: errors by kind, and recall by object size."""

from dataclasses import dataclass

import numpy as np

from rgbz.metrics.coco import truth_areas
from rgbz.metrics.matching import false_alarms, match
from rgbz.metrics.shapes import Overlaps, Shapes

ERRORS = ("missed", "wrong class", "poorly placed", "duplicate", "background")
SIZES = ("under 16 px", "16 to 32 px", "32 to 96 px", "over 96 px")
_SIDES = np.array([16, 32, 96])
_NEAR = 0.1


@dataclass(frozen=True)
class Diagnosis:
    """`errors` is [images, ERRORS]. `truths` and `recalled` are [SIZES], by the area's root."""

    errors: np.ndarray
    truths: np.ndarray
    recalled: np.ndarray


def diagnose(shapes: Shapes, least_score: float, least_iou: float) -> Diagnosis:
    """Explain the pairs that F1 counts at these thresholds."""
    errors = np.zeros((len(shapes.records), len(ERRORS)), np.int64)
    truths, recalled = np.zeros((2, len(SIZES)), np.int64)
    for i, (overlaps, truth) in enumerate(zip(shapes.overlaps, shapes.truths, strict=True)):
        image = overlaps.scoring(least_score)
        paired, partners = match(image, least_iou)
        errors[i] = _errors(image, paired, partners, least_iou)
        sizes = np.searchsorted(_SIDES**2, truth_areas(truth)[~truth.crowd], side="right")
        np.add.at(truths, sizes, 1)
        np.add.at(recalled, sizes[partners], 1)
    return Diagnosis(errors, truths, recalled)


def _errors(image: Overlaps, paired: np.ndarray, partners: np.ndarray, least: float) -> list[int]:
    """An unpaired detection takes the first kind that fits: duplicate, wrong class, poorly placed.

    An unpaired truth is missed unless one of the last two kinds already accounts for it.
    """
    unpaired = false_alarms(image, paired)
    iou, same = image.iou[unpaired], image.labels[unpaired, None] == image.truths
    unseen = np.ones(len(image.truths), bool)
    unseen[partners] = False
    left = np.ones(len(iou), bool)
    counts = {}
    for kind, fits in (
        ("duplicate", same & (iou >= least)),
        ("wrong class", ~same & (iou >= least)),
        ("poorly placed", same & (iou >= _NEAR)),
    ):
        chosen = left & fits.any(axis=1)
        counts[kind] = int(chosen.sum())
        left &= ~chosen
        if kind != "duplicate" and chosen.any():
            unseen[(iou * fits)[chosen].argmax(axis=1)] = False
    counts |= {"missed": int(unseen.sum()), "background": int(left.sum())}
    return [counts[kind] for kind in ERRORS]
