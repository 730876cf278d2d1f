"""Pairing detections with truths, one to one, so that the summed IoU is largest."""

from dataclasses import dataclass

import numpy as np
from hotcoco import primitives

from rgbz.metrics.shapes import Overlaps, Shapes

# Between equal sums, this prefers the assignment with more pairs.
_PAIR_BONUS = 1e-9


@dataclass(frozen=True)
class Tally:
    """Counts for each image and class, all [images, classes], and the pairs' summed IoU."""

    truths: np.ndarray
    detections: np.ndarray
    pairs: np.ndarray
    iou: np.ndarray


def match(
    image: Overlaps, least_iou: float, by_class: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The positions [P] of the paired detections, and of their truths."""
    return _assign(*_candidates(image, least_iou, by_class))


def false_alarms(image: Overlaps, paired: np.ndarray) -> np.ndarray:
    """bool [D]: the detections that are neither paired nor in a crowd."""
    wrong = ~image.in_crowd
    wrong[paired] = False
    return wrong


def tally(shapes: Shapes, least_score: float, least_iou: float) -> Tally:
    size = len(shapes.classes)
    truths, wrong, pairs, iou = np.zeros((4, len(shapes.records), size))
    for i, overlaps in enumerate(shapes.overlaps):
        image = overlaps.scoring(least_score)
        paired, partners = match(image, least_iou)
        truths[i] = np.bincount(image.truths, minlength=size)
        pairs[i] = np.bincount(image.labels[paired], minlength=size)
        wrong[i] = np.bincount(image.labels[false_alarms(image, paired)], minlength=size)
        iou[i] = np.bincount(image.labels[paired], image.iou[paired, partners], minlength=size)
    return Tally(truths, pairs + wrong, pairs, iou)


def gains(image: Overlaps, least_iou: float) -> np.ndarray:
    """int [2, D]: what each detection adds to the pairs, and to the detections that count.

    A newcomer can undo earlier pairs, so the assignment is solved afresh for each one.
    """
    positions, weights = _candidates(image, least_iou, by_class=True)
    totals = [(0, 0)]
    for count in range(1, len(positions) + 1):
        paired, _ = _assign(positions, weights[:count])
        totals.append((len(paired), int(np.count_nonzero(image.in_crowd[paired]))))
    added = np.zeros((2, len(image.labels)), np.int64)
    added[:, positions] = np.diff(totals, axis=0).T
    added[1] += ~image.in_crowd
    return added


def _candidates(image: Overlaps, least_iou: float, by_class: bool) -> tuple[np.ndarray, np.ndarray]:
    """The positions [C] of the detections that could be paired, and their weights [C, T]."""
    allowed = image.iou >= least_iou
    if by_class:
        allowed &= image.labels[:, None] == image.truths
    positions = np.flatnonzero(allowed.any(axis=1))
    return positions, ((image.iou + _PAIR_BONUS) * allowed)[positions]


def _assign(positions: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not len(weights):
        return positions, positions
    rows, columns = (side.view(np.int64) for side in primitives.lsap(weights, maximize=True))
    real = weights[rows, columns] > 0
    return positions[rows[real]], columns[real]
