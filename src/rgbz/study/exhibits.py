"""What each section of the report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rgbz.draw.plots import COLOURS, Series
from rgbz.metrics.figures import defined_mean, ratio
from rgbz.metrics.shapes import Kind
from rgbz.study.design import Arm
from rgbz.study.evidence import Evidence, Outcome
from rgbz.study.runs import Run, leading_kind

_MOST_CLASSES = 11


@dataclass(frozen=True)
class Study:
    """The arms that share a test set: what each section of the report is made from."""

    arms: list[Arm]
    evidence: Mapping[Run, Evidence]

    @cached_property
    def runs(self) -> list[Run]:
        return [run for arm in self.arms for run in arm.runs]

    @cached_property
    def kind(self) -> Kind:
        return leading_kind(self.runs)

    @property
    def drawn(self) -> list[Arm]:
        """As many arms as there are colours to tell apart. Tables hold them all."""
        return self.arms[: len(COLOURS)]

    @property
    def test(self) -> Outcome:
        """A run's results, for what they say of the test set."""
        return self.scored(self.arms[0])[0]

    @cached_property
    def classes(self) -> list[str]:
        """The classes that get a panel: those with the most test truths, in the data's order."""
        truths = self.test.truths
        common = sorted(truths, key=lambda name: -truths[name])[:_MOST_CLASSES]
        return [name for name in truths if name in common]

    def about(self, title: str, arm: Arm) -> str:
        return f"{title}, for {arm.label}" if len(self.arms) > 1 else title

    def scored(self, arm: Arm) -> list[Outcome]:
        return [self.evidence[run].kinds[self.kind] for run in arm.runs]


def over_seeds(label: str, values: ArrayLike, x: ArrayLike = (), dashed: bool = False) -> Series:
    """The mean of [seeds, N], give or take a standard deviation. None and NaN are skipped."""
    values = np.array(values, np.float64)
    mean = defined_mean(values, axis=0)
    freedom = np.maximum(np.sum(~np.isnan(values), axis=0) - 1, 0)
    spread = np.sqrt(ratio(np.nansum((values - mean) ** 2, axis=0), freedom))
    return Series(label, mean, mean - spread, mean + spread, x, dashed)


def mean_of(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
