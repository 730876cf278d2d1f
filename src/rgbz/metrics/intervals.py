"""A 95% interval over two kinds of luck: the seeds that were run, and the test groups drawn.

A bootstrap over a few seeds is far too narrow, so each part gets Student's t with its own degrees
of freedom, and the two half-widths add in quadrature (Banerjee's rule for unequal variances).
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit


@dataclass(frozen=True)
class Interval:
    """`low` and `high` are None where there is nothing to resample."""

    value: float
    low: float | None
    high: float | None

    @property
    def sign(self) -> int:
        """1 if it lies wholly above 0, -1 if wholly below, and otherwise 0."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > 0) - (self.high < 0)

    def clipped(self, least: float = 0.0) -> Self:
        """For a figure that cannot go over 1, nor under `least`."""
        if self.low is None or self.high is None:
            return self
        return type(self)(self.value, max(self.low, least), min(self.high, 1.0))

    def cell(self, form: str = ".3f") -> str:
        """For a table: the value, with its bounds on a second line."""
        span = f"\n{self.low:{form}} to {self.high:{form}}" if self._wide else ""
        return f"{self.value:{form}}{span}"

    def words(self, form: str = ".3f") -> str:
        """For a sentence."""
        span = f", between {self.low:{form}} and {self.high:{form}}" if self._wide else ""
        return f"{self.value:{form}}{span}"

    @property
    def _wide(self) -> bool:
        """Resampling a count of none, or of all, gives bounds that meet, and that mean nothing."""
        return self.low is not None and self.high is not None and self.high - self.low > 1e-9


def interval(figures: np.ndarray, groups: float) -> Interval:
    """The mean over seeds of a figure, or of a paired difference in one.

    Args:
        figures: [seeds, 1 + draws]: on the test set, then on each resampling, the same for every
            seed. NaN marks a resampling that drew no truths. With one seed, the interval covers
            the test groups only.
        groups: the effective number of test groups.
    """
    seeds = len(figures)
    value = float(figures[:, 0].mean())
    draws = figures[:, 1:][:, ~np.isnan(figures[:, 1:]).any(axis=0)]
    if groups <= 1 or draws.shape[1] < 2:
        return Interval(value, None, None)
    # Drawing G from G understates a variance by (G - 1) / G.
    shifts = (draws - draws.mean(axis=1, keepdims=True)) * np.sqrt(groups / (groups - 1))
    by_test = np.mean(shifts.mean(axis=0) ** 2)
    t_test = _t(max(groups - 1, 1))
    half = t_test * math.sqrt(by_test)
    if seeds > 1:
        by_seed = figures[:, 0].var(ddof=1) / seeds
        # One seed's luck on one group shows in both variances, and is to be counted once.
        by_both = shifts.var(axis=0, ddof=1).mean() / seeds
        parts = _t(seeds - 1) * math.sqrt(by_seed), t_test * math.sqrt(max(by_test - by_both, 0))
        # A few seeds can agree by chance, which must not beat the test set's own noise.
        half = max(half, math.hypot(*parts))
    return Interval(value, value - half, value + half)


def _t(freedom: float) -> float:
    return float(stdtrit(freedom, 0.975))
