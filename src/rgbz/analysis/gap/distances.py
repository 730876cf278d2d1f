"""How far a set of features lies from the real ones: KID, coverage and a classifier's accuracy.

Each figure is taken on equally many pictures of both sides, and ignores pairs of one group.
"""

from dataclasses import dataclass

import numpy as np

from rgbz.analysis.gap.halves import fewest_groups, over_halves, paired_halves
from rgbz.metrics.intervals import Interval

FIGURES = ("KID", "coverage", "accuracy")
NEIGHBOURS = 3
_RIDGE = 0.1


@dataclass(frozen=True)
class Distance:
    """Each of FIGURES, and how many pictures of each side a draw had on average."""

    figures: dict[str, Interval]
    pictures: int


def distance(
    features: np.ndarray,
    groups: np.ndarray,
    real: np.ndarray,
    other: np.ndarray | None,
    draws: int,
    seed: int = 0,
) -> Distance | None:
    """From the rows `real` of features [N, D] to the rows `other`; None if there are too few.

    With no `other`, this is the baseline: from one half of the real rows to the other.
    """
    pairs = paired_halves(groups, real, other, draws, seed)
    rows = [_figures(features[pair.ravel()], groups[pair]) for pair in pairs]
    count = fewest_groups(groups, real, other)
    found = [over_halves(each, count) for each in np.reshape(rows, (-1, 3)).T]
    figures = {
        name: each if name == "KID" else each.clipped()
        for name, each in zip(FIGURES, found, strict=True)
        if each
    }
    return Distance(figures, round(np.mean([pair.shape[1] for pair in pairs]))) if figures else None


def kid(products: np.ndarray, groups: np.ndarray) -> float:
    """The unbiased squared MMD under the kernel (x·y / D + 1)³.

    `products` [2n, 2n] holds x·y / D, real rows first, and `groups` is [2, n].
    """
    n, kernel = groups.shape[1], np.square(products + 1) * (products + 1)
    within = [
        block[side[:, None] != side].mean(dtype=float)
        for block, side in zip((kernel[:n, :n], kernel[n:, n:]), groups, strict=True)
    ]
    return float(sum(within) - 2 * kernel[:n, n:].mean(dtype=float))


def coverage(squared: np.ndarray, groups: np.ndarray) -> float:
    """The share of real rows that have one of the others as near as their third real neighbour.

    For two samples of one kind that is about 1 - 2⁻³. `squared` [2n, 2n] holds squared distances.
    """
    n, ours = groups.shape[1], groups[0]
    apart = np.where(ours[:, None] != ours, squared[:n, :n], np.inf)
    radii = np.partition(apart, NEIGHBOURS - 1, axis=1)[:, NEIGHBOURS - 1]
    return float(np.mean(squared[:n, n:].min(axis=1) <= radii))


def accuracy(squared: np.ndarray, groups: np.ndarray) -> float:
    """A kernel ridge classifier's balanced accuracy on held-out groups, over two folds."""
    kernel = np.exp(-squared / max(squared.mean(), 1e-12))
    signs = np.repeat([1.0, -1.0], groups.shape[1])
    # Rows are in random order, so alternate groups by first appearance make random folds.
    firsts = (np.unique(side, return_index=True, return_inverse=True)[1:] for side in groups)
    fold = np.concatenate([first.argsort().argsort()[rows] % 2 == 0 for first, rows in firsts])
    recalls = []
    for taught in (fold, ~fold):
        targets = signs[taught]
        # Both sides weigh the same, however many rows their groups have.
        share = np.where(targets > 0, np.mean(targets > 0), np.mean(targets < 0))
        system = kernel[np.ix_(taught, taught)] + np.diag(2 * _RIDGE * share)
        said = kernel[np.ix_(~taught, taught)] @ np.linalg.solve(system, targets) > 0
        recalls += [said[signs[~taught] > 0].mean(), 1 - said[signs[~taught] < 0].mean()]
    return float(np.mean(recalls))


def squared_distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """[A, D] and [B, D] to [A, B]."""
    lengths = np.square(these).sum(axis=1)[:, None] + np.square(those).sum(axis=1)
    return np.maximum(lengths - 2 * these @ those.T, 0)


def _figures(features: np.ndarray, groups: np.ndarray) -> tuple[float, ...]:
    if min(len(np.unique(side)) for side in groups) <= NEIGHBOURS:
        return (np.nan,) * 3
    products = features @ features.T / features.shape[1]
    lengths = products.diagonal()
    squared = np.maximum(lengths[:, None] + lengths - 2 * products, 0)
    return kid(products, groups), coverage(squared, groups), accuracy(squared, groups)
