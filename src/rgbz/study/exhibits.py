"""The report as plain data, from which the page, the CSV files and any dashboard are made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rgbz.draw.plots import COLOURS, Series
from rgbz.metrics.figures import defined_mean, ratio
from rgbz.metrics.shapes import Kind
from rgbz.study.design import Arm
from rgbz.study.evidence import Evidence, Scored
from rgbz.study.runs import Run, leading_kind

Row = dict[str, Any]
_MOST_CLASSES = 11


@dataclass(frozen=True)
class Table:
    """`rows` go to NAME.csv. The page shows `shown`, if given; `heat` shades cells by their row."""

    name: str
    title: str
    caption: str
    rows: list[Row]
    shown: list[Row] | None = None
    heat: bool = False
    folded: bool = False


@dataclass(frozen=True)
class Picture:
    """A plot as PNG or, if `photos` is set, a sheet of the user's own images as JPEG."""

    name: str
    title: str
    caption: str
    data: bytes
    photos: bool = False
    folded: bool = False


@dataclass(frozen=True)
class Finding:
    """`verdict` is better, worse, cannot tell, or empty where nothing is compared."""

    title: str
    sentences: list[str]
    notes: list[str] = field(default_factory=list)
    verdict: str = ""


@dataclass(frozen=True)
class Chapter:
    """All that is reported of the runs on one test set. `settings` are those that they share."""

    title: str
    summary: str
    settings: str
    findings: list[Finding]
    caveats: list[str]
    sections: Mapping[str, Sequence[Table | Picture | str]]


@dataclass(frozen=True)
class Report:
    """`results` has a row for each run. `notes` says which runs were left out or kept apart."""

    chapters: list[Chapter]
    results: list[Row]
    notes: list[str]

    @property
    def findings(self) -> list[str]:
        """The answers and their caveats, a line each."""
        lines = []
        for chapter in self.chapters:
            lines += [f"{chapter.title}:"] * (len(self.chapters) > 1)
            for finding in chapter.findings:
                lines += [f"{finding.title}:"]
                lines += [f"  {line}" for line in finding.sentences + finding.notes]
            lines += chapter.caveats
        return lines + self.notes

    @property
    def tables(self) -> dict[str, list[Row]]:
        """Each table's rows, by name, with the number of their test set."""
        tables: dict[str, list[Row]] = {}
        for number, exhibit in self._exhibits():
            if isinstance(exhibit, Table):
                rows = tables.setdefault(exhibit.name, [])
                rows += ({"test_set": number} | row for row in exhibit.rows)
        return tables

    def pictures(self, photos: bool = False) -> dict[str, bytes]:
        """The plots by name, as PNG; or else the sheets of the user's images, as JPEG."""
        return {
            f"test_set_{number}/" * (len(self.chapters) > 1) + exhibit.name: exhibit.data
            for number, exhibit in self._exhibits()
            if isinstance(exhibit, Picture) and exhibit.photos == photos
        }

    def _exhibits(self) -> Iterator[tuple[int, Table | Picture | str]]:
        for number, chapter in enumerate(self.chapters, 1):
            for section in chapter.sections.values():
                yield from ((number, exhibit) for exhibit in section)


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
    def test(self) -> Scored:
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

    def scored(self, arm: Arm) -> list[Scored]:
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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"
