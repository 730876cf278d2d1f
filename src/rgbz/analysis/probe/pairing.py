"""Whose depth each image gets in the swap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rgbz.metrics.shapes import group_numbers
from rgbz.sample import Record

_DECOYS = 4


@dataclass(frozen=True)
class Pairing:
    """Groups are paired at random, and trade depth only with each other.

    So no image gets the depth of its own scene, and the pairs can be resampled as independent.
    With an odd number of groups, three of them pass their depth round.

    Attributes:
        donors: int [N], the position of the image whose depth each image gets.
        circles: int [N], the pair of groups that each image is in.
        decoys: for each image, a few that had no part in its swap.
    """

    donors: np.ndarray
    circles: np.ndarray
    decoys: list[list[int]]

    @classmethod
    def of(cls, records: Sequence[Record], rng: np.random.Generator) -> Self:
        """For two images or more. If they are all of one group, each counts as its own."""
        count, groups = len(records), group_numbers(records)
        if not groups.any():
            groups = np.arange(count)
        members = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])
        donors, circles = np.zeros((2, count), np.int64)
        shuffled = rng.permutation(len(members))
        for number, circle in enumerate(np.array_split(shuffled, len(members) // 2)):
            for taker, giver in zip(circle, np.roll(circle, 1), strict=True):
                donors[members[taker]] = np.resize(members[giver], len(members[taker]))
                circles[members[taker]] = number

        several, decoys = circles.any(), []
        for i, donor in enumerate(donors):
            drawn = rng.choice(count, min(count, 16 * _DECOYS), replace=False)
            apart = circles[drawn] != circles[i] if several else (drawn != i) & (drawn != donor)
            decoys.append(drawn[apart][:_DECOYS].tolist())
        return cls(donors, circles, decoys)

    def regrouped(self, records: Sequence[Record]) -> list[Record]:
        """The records with each pair of groups as one group, unless that leaves only one."""
        if not self.circles.any():
            return list(records)
        return [replace(r, group=str(c)) for r, c in zip(records, self.circles, strict=True)]
