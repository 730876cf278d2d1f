"""Frame detection accuracy and its mean over sequences (Dale 2020, 1.2.1)."""

import numpy as np

from rgbz.metrics.figures import Figures, defined_mean, figure, ratio
from rgbz.metrics.matching import tally
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.shapes import Shapes, group_numbers


def fda_figures(shapes: Shapes, settings: MetricSettings) -> Figures:
    """An image with neither a truth nor a detection has no FDA, and is left out of both means."""
    counts = tally(shapes, settings.score_threshold, settings.iou_threshold)
    frames = ratio(counts.iou.sum(axis=1), (counts.truths + counts.detections).sum(axis=1) / 2)
    scored = ~np.isnan(frames)
    groups = group_numbers(shapes.records)[scored]
    sequences = ratio(np.bincount(groups, frames[scored]), np.bincount(groups))
    return {"FDA": figure(defined_mean(frames)), "SFDA": figure(defined_mean(sequences))}
