"""Intervals from random halves of the groups.

A figure varies from one half of a set to another about as much as it would between whole sets.
Unlike a bootstrap, halving repeats no picture, which would be its own nearest neighbour; and the
real set's other half is a baseline of the same size.
"""

import numpy as np

from rgbz.metrics.intervals import Interval, interval

LEAST_GROUPS = 8
MOST_PICTURES = 500
_MOST_OF_A_GROUP = 16


def halve(groups: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Positions in `groups` [N]: two halves that share no group, each in random order.

    Only some of a large group are taken, so that one long video does not speak for a whole set.
    """
    _, numbers = np.unique(groups, return_inverse=True)
    first = rng.permutation(numbers.max() + 1) % 2 == rng.integers(2)
    order = rng.permutation(len(groups))
    order = order[np.argsort(numbers[order], kind="stable")]
    turn = np.arange(len(order)) - np.searchsorted(numbers[order], numbers[order])
    kept = rng.permutation(order[turn < _MOST_OF_A_GROUP])
    return kept[first[numbers[kept]]], kept[~first[numbers[kept]]]


def paired_halves(
    groups: np.ndarray, real: np.ndarray, other: np.ndarray | None, draws: int, seed: int
) -> list[np.ndarray]:
    """For each draw, positions [2, n]: from half of `real`, and as many from half of `other`.

    With no `other`, the second row is from the other half of `real`. Every `other` meets the same
    real halves. There are no draws if a side has too few groups.
    """
    if fewest_groups(groups, real, other) < LEAST_GROUPS:
        return []
    pairs = []
    for draw in range(draws):
        rng = np.random.default_rng([seed, draw])
        ours, theirs = (real[half] for half in halve(groups[real], rng))
        if other is not None:
            theirs = other[halve(groups[other], rng)[0]]
        count = min(len(ours), len(theirs), MOST_PICTURES)
        pairs.append(np.stack([ours[:count], theirs[:count]]))
    return pairs


def fewest_groups(groups: np.ndarray, *sides: np.ndarray | None) -> int:
    return min(len(np.unique(groups[side])) for side in sides if side is not None)


def over_halves(draws: np.ndarray, groups: int, whole: float | None = None) -> Interval | None:
    """A figure's 95% interval, about its value on the `whole` set or else about the draws' mean.

    NaN marks an undefined draw.
    """
    draws = draws[~np.isnan(draws)]
    if len(draws) < 2:
        return None
    value = draws.mean() if whole is None else whole
    return interval(np.r_[value, draws][None], min(groups, len(draws)))
