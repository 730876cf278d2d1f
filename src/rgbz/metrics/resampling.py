"""A run's figures on many resamplings of its test set, from matches that are made only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from rgbz.metrics.coco import RECALLS, Ranking
from rgbz.metrics.f1 import f_score
from rgbz.metrics.figures import defined_mean, ratio
from rgbz.metrics.intervals import Interval, interval
from rgbz.metrics.matching import Tally, tally
from rgbz.metrics.shapes import Shapes, group_numbers
from rgbz.sample import Record

DRAWS = 500
_FEWEST_TO_AGREE = 6  # fewer coins than this all fall alike more than one time in twenty
FIGURES = ("AP50", "F1_tuned", "AP")
BY_IMAGE = (
    "Single images were resampled, as the test set is not divided into groups. If some show the "
    "same scene, the intervals are too narrow: name the scenes with data.real.groups."
)


@dataclass(frozen=True)
class Resampling:
    """Draws of whole groups, with replacement. Runs on one test set get the same draws.

    Attributes:
        weights: [images, 1 + DRAWS], the times that each image is drawn. Column 0 is all ones.
        groups: how many groups there are to draw from.
        effective: the number of equal groups that they are worth (Kish), if their sizes differ.
        by_image: whether single images were drawn, for want of groups.
    """

    weights: np.ndarray
    groups: int
    effective: float
    by_image: bool

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        by_name = sorted(range(len(records)), key=lambda i: records[i].name)
        groups = group_numbers([records[i] for i in by_name])
        if not groups.any():
            groups = np.arange(len(records))
        sizes = np.bincount(groups)
        count = len(sizes)
        drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), DRAWS)
        weights = np.ones((len(records), 1 + DRAWS))
        weights[by_name, 1:] = drawn.T[groups]
        return cls(weights, count, len(records) ** 2 / (sizes**2).sum(), count == len(records))

    def interval(self, figure: np.ndarray) -> Interval | None:
        """Of one model's figure [1 + DRAWS], or a paired difference; None if it is undefined."""
        if np.isnan(figure[0]):
            return None
        found = interval(figure[None], self.effective)
        agree_by_luck = np.nanstd(figure) < 1e-9 and self.groups < _FEWEST_TO_AGREE
        return Interval(found.value, None, None) if agree_by_luck else found


def resampled_ratio(top: np.ndarray, bottom: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The ratio [draws] of the sums of two quantities [images]; NaN where the second sums to 0."""
    return ratio(top @ weights, bottom @ weights)


def resampled_figures(
    shapes: Shapes,
    ranked: Sequence[Ranking],
    weights: np.ndarray,
    tuned: float | None,
    least_iou: float,
) -> dict[str, np.ndarray]:
    """[draws] for each of `FIGURES`, though F1_tuned needs a `tuned` score threshold."""
    ap = resampled_ap(ranked, weights)
    if tuned is None:
        return {"AP50": ap[0], "AP": ap.mean(axis=0)}
    f1 = resampled_f1(tally(shapes, tuned, least_iou), weights)
    return {"AP50": ap[0], "F1_tuned": f1, "AP": ap.mean(axis=0)}


def resampled_f1(tally: Tally, weights: np.ndarray) -> np.ndarray:
    """F1 [draws] under each column of `weights` [images, draws]."""
    counts = (weights.T @ each for each in (tally.pairs, tally.detections, tally.truths))
    return defined_mean(f_score(*counts))


def resampled_ap(rankings: Sequence[Ranking], weights: np.ndarray) -> np.ndarray:
    """AP [10, draws], at each of COCO's IoU thresholds, under each column of `weights`."""
    each = np.full((len(rankings[0].hits), weights.shape[1], len(rankings)), np.nan)
    for label, ranking in enumerate(rankings):
        truths = ranking.truths @ weights
        for level, (hits, misses) in enumerate(zip(ranking.hits, ranking.misses, strict=True)):
            area = _area_under(ranking.images, hits, misses, truths, weights)
            each[level, truths > 0, label] = area[truths > 0]
    return defined_mean(each)


def _area_under(
    images: np.ndarray,
    hits: np.ndarray,
    misses: np.ndarray,
    truths: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """COCO's 101-point AP [draws]. Only hits raise recall, so misses are summed between them."""
    right = weights[images[hits]].cumsum(axis=0)
    next_hit = hits.cumsum()
    early = misses & (next_hit < len(right))
    between = csr_array(
        (np.ones(early.sum()), (next_hit[early], images[early])), (len(right), len(weights))
    )
    precision = right / np.maximum(right + (between @ weights).cumsum(axis=0), 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    reached = np.searchsorted(RECALLS, right / np.maximum(truths, 1), side="right")
    return (envelope * np.diff(reached, axis=0, prepend=0)).sum(axis=0) / len(RECALLS)
