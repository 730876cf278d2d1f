"""How far a set of features lies from the real ones: KID, coverage and a classifier's accuracy.

Each figure is taken on equally many pictures of both sides, and ignores pairs of one group.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbz.analysis.gap.halves import fewest_groups, over_halves, paired_halves
from rgbz.metrics.intervals import Interval

FIGURES = ("KID", "coverage", "accuracy")
NEIGHBOURS = 3
_RIDGE = 0.1
_LEAST_COMMON = 20


@dataclass(frozen=True)
class Distance:
    """Each of FIGURES, and how many pictures a side coverage and accuracy were taken on."""

    figures: dict[str, Interval]
    pictures: int


def distances(
    features: np.ndarray,
    groups: np.ndarray,
    real: np.ndarray,
    others: Sequence[np.ndarray],
    draws: int,
    seed: int = 0,
) -> list[Distance | None]:
    """From the rows `real` of features [N, D]: to their own other half, then to each of `others`.

    A distance is None where a side has too few groups.
    """
    sides = None, *others
    drawn = [paired_halves(groups, real, side, draws, seed) for side in sides]
    # KID is unbiased at any size. The other two move with it, so all sides get the smallest's.
    sizes = [round(np.mean([pair.shape[1] for pair in pairs])) if pairs else 0 for pairs in drawn]
    common = max(min(filter(None, sizes), default=0), _LEAST_COMMON)
    found = []
    for side, pairs, size in zip(sides, drawn, sizes, strict=True):
        rows = np.reshape([_figures(features, groups, pair, common) for pair in pairs], (-1, 3))
        count = fewest_groups(groups, real, side)
        figures = {
            name: each if name == "KID" else each.clipped()
            for name, values in zip(FIGURES, rows.T, strict=True)
            if (each := over_halves(values, count))
        }
        found.append(Distance(figures, min(size, common)) if figures else None)
    return found


def kid(features: np.ndarray, groups: np.ndarray) -> float:
    """The unbiased squared MMD under the kernel (x·y / D + 1)³.

    `features` is [2n, D], with the real rows first, and `groups` is [2, n].
    """
    linear = features @ features.T / features.shape[1] + 1
    n, kernel = groups.shape[1], np.square(linear) * linear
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
        share = (1 + targets * targets.mean()) / 2
        system = kernel[np.ix_(taught, taught)] + np.diag(2 * _RIDGE * share)
        said = kernel[np.ix_(~taught, taught)] @ np.linalg.solve(system, targets) > 0
        recalls += [said[signs[~taught] > 0].mean(), 1 - said[signs[~taught] < 0].mean()]
    return float(np.mean(recalls))


def squared_distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """[A, D] and [B, D] to [A, B]."""
    lengths = np.square(these).sum(axis=1)[:, None] + np.square(those).sum(axis=1)
    return np.maximum(lengths - 2 * these @ those.T, 0)


def _figures(
    features: np.ndarray, groups: np.ndarray, pair: np.ndarray, common: int
) -> tuple[float, ...]:
    fewer = pair[:, :common]
    if min(len(np.unique(side)) for side in groups[fewer]) <= NEIGHBOURS:
        return (np.nan,) * 3
    squared = squared_distances(features[fewer.ravel()], features[fewer.ravel()])
    return (
        kid(features[pair.ravel()], groups[pair]),
        coverage(squared, groups[fewer]),
        accuracy(squared, groups[fewer]),
    )
