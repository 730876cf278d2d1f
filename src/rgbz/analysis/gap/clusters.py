"""How far a space clusters by something, such as background, class or domain."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rgbz.analysis.gap.distances import squared_distances
from rgbz.analysis.gap.halves import fewest_groups, over_halves, paired_halves
from rgbz.metrics.figures import ratio
from rgbz.metrics.intervals import Interval

NEIGHBOURS = 5


def clustering(
    features: np.ndarray,
    groups: np.ndarray,
    real: np.ndarray,
    labels: Mapping[str, np.ndarray],
    draws: int,
    seed: int = 0,
) -> dict[str, Interval]:
    """For each labelling [N], how often near neighbours share a label: 0 by chance, 1 always.

    Each draw is half real, as `real` (bool [N]) tells. Neighbours come from other groups. A
    labelling with a single value is left out.
    """
    sides = np.flatnonzero(real), np.flatnonzero(~real)
    numbered = {name: np.unique(each, return_inverse=True)[1] for name, each in labels.items()}
    values: dict[str, list] = {name: [] for name in labels}
    for pair in paired_halves(groups, *sides, draws, seed):
        rows = pair.ravel()
        strangers = groups[rows, None] != groups[rows]
        apart = np.where(strangers, squared_distances(features[rows], features[rows]), np.inf)
        count = min(NEIGHBOURS, strangers.sum(axis=1).min())
        nearest = np.argpartition(apart, count - 1, axis=1)[:, :count]
        for name, each in numbered.items():
            same = each[rows, None] == each[rows]
            chance = np.mean((same & strangers).sum(axis=1) / strangers.sum(axis=1))
            agreed = np.take_along_axis(same, nearest, axis=1).mean()
            values[name].append(ratio(agreed - chance, 1 - chance))
    fewest = fewest_groups(groups, *sides)
    found = {name: over_halves(np.array(each), fewest) for name, each in values.items()}
    return {
        name: replace(each, high=each.high and min(each.high, 1))
        for name, each in found.items()
        if each
    }
