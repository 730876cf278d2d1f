"""Precision, recall and F1 over matched pairs (Dale 2020, 1.2.2), and the best score threshold."""

import numpy as np

from rgbz.metrics.figures import Figures, by_class, defined_mean, figure, ratio
from rgbz.metrics.matching import gains, tally
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.shapes import Shapes


def f_score(
    pairs: np.ndarray, detections: np.ndarray, truths: np.ndarray, beta: float = 1
) -> np.ndarray:
    """(1 + b²)PR / (b²P + R), from counts. 0 with truths but no pair; NaN with no truths."""
    return ratio((1 + beta**2) * pairs, (beta**2 * truths + detections) * (truths > 0))


def f1_figures(shapes: Shapes, settings: MetricSettings, tuned: float | None) -> Figures:
    """Each figure's mean over the classes that have truths, and its value for each class."""

    def counts(least_score: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        each = tally(shapes, least_score, settings.iou_threshold)
        return each.pairs.sum(axis=0), each.detections.sum(axis=0), each.truths.sum(axis=0)

    pairs, detections, truths = counts(settings.score_threshold)
    values = {
        "F1": f_score(pairs, detections, truths),
        "F1_tuned": np.full(len(truths), np.nan) if tuned is None else f_score(*counts(tuned)),
        "precision": ratio(pairs, detections),
        "recall": ratio(pairs, truths),
    }
    if settings.beta != 1:
        values["F_beta"] = f_score(pairs, detections, truths, settings.beta)
    figures = {name: figure(defined_mean(each[truths > 0])) for name, each in values.items()}
    for name, each in values.items():
        figures |= by_class(name, shapes.classes, each)
    return figures


def best_threshold(shapes: Shapes, settings: MetricSettings) -> float | None:
    """The middle of the highest range of score thresholds that gives the best F1.

    None if there are no truths, and the fixed threshold if no detection can be paired.
    """
    images = shapes.overlaps
    if not any(len(image.truths) for image in images):
        return None
    scores = np.concatenate([image.scores for image in images])
    order = np.argsort(-scores, kind="stable")
    scores = scores[order]
    labels = np.concatenate([image.labels for image in images])[order]
    added = np.hstack([gains(image, settings.iou_threshold) for image in images])[:, order]
    if not added[0].any():
        return settings.score_threshold

    truths = np.bincount(np.concatenate([image.truths for image in images]))
    rises = np.zeros(len(scores))
    for label in truths.nonzero()[0]:
        pairs, detections = added[:, labels == label].cumsum(axis=1)
        rises[labels == label] = np.diff(f_score(pairs, detections, truths[label]), prepend=0)
    # A threshold cannot part equal scores.
    cuts = np.append(scores[1:] < scores[:-1], True)
    levels, summed_f1 = scores[cuts], rises.cumsum()[cuts]
    best = summed_f1 >= summed_f1.max() - 1e-10
    first = best.argmax()
    worse = levels[first:][~best[first:]]
    floor = worse[0] if len(worse) else min(0, levels[-1])
    return float(max((levels[first] + floor) / 2, np.nextafter(floor, levels[first])))
