"""Scoring detections on a split, and writing what `train` and `evaluate` both leave. No torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rgbz.console import table
from rgbz.draw.sheets import comparison, grid
from rgbz.files import write_csv, write_json
from rgbz.formats.images import write_image
from rgbz.formats.pixels import load_sample
from rgbz.formats.results import write_results
from rgbz.metrics.figures import Figures
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.summary import NO_DETECTION, TRUE_CLASS, confusion, summarise
from rgbz.sample import Instances, Record, Sample

_PICTURES = 12
_HEADLINES = ("AP", "AP50", "AP75", "AR100", "F1", "F1_tuned", "FDA")


@dataclass(frozen=True)
class Scored:
    """Records with a detector's detections on them.

    Attributes:
        tuned: the score thresholds that were best on validation, for "box" and "mask".
        blanked: the detections with depth taken away, for a model that uses it.
    """

    records: Sequence[Record]
    found: Sequence[Instances]
    classes: tuple[str, ...]
    settings: MetricSettings
    tuned: Mapping[str, float | None] = field(default_factory=dict)
    blanked: Sequence[Instances] | None = None

    def figures(self) -> Figures:
        figures = summarise(self.records, self.found, self.classes, self.settings, self.tuned)
        if self.blanked is not None:
            without = summarise(self.records, self.blanked, self.classes, self.settings, self.tuned)
            figures |= {f"depth_blanked/{name}": value for name, value in without.items()}
        return figures

    @cached_property
    def confusion(self) -> list[dict[str, Any]]:
        return confusion(self.records, self.found, self.classes, self.settings)

    @property
    def names_other_classes(self) -> bool:
        """Whether the detector took anything for a class that the data lacks."""
        return not set(self.confusion[0]) <= {*self.classes, TRUE_CLASS, NO_DETECTION}

    @cached_property
    def examples(self) -> dict[str, tuple[Sample, Instances]]:
        """A few images, evenly spaced and so not chosen for looks, with their sure detections."""
        least = self.tuned.get("box") or self.settings.score_threshold
        spaced = np.linspace(0, len(self.records) - 1, min(_PICTURES, len(self.records)))
        pairs = ((self.records[i], self.found[i]) for i in spaced.astype(int))
        return {r.name: (load_sample(r), f.scoring(least)) for r, f in pairs if r.image.is_file()}

    def write(self, out: Path, caption: str = "") -> Figures:
        """metrics.json, predictions.json, confusion.csv and, if there are pixels, overlays.jpg."""
        figures = self.figures()
        write_json(out / "metrics.json", figures, indent=2)
        write_results(out / "predictions.json", self.records, self.found, self.classes)
        write_csv(out / "confusion.csv", self.confusion)
        if examples := self.examples:
            tiles = [comparison(sample, found) for sample, found in examples.values()]
            write_image(out / "overlays.jpg", grid(tiles, [caption + name for name in examples]))
        return figures


def taken_for(confusion: Sequence[Mapping[str, Any]]) -> str:
    """The confusion table as Dale's tables 2.4 and 2.5 have it: a row for each class detected."""
    counts = {name: [row[name] for row in confusion] for name in confusion[0]}
    truths, missed = counts.pop(TRUE_CLASS), counts.pop(NO_DETECTION)
    commonest = sorted(counts, key=lambda name: (-sum(counts[name][:-1]), -counts[name][-1]))
    rows = [[name, *counts[name]] for name in commonest if any(counts[name][:-1])]
    if others := [row[-1] for row in counts.values() if row[-1] and not any(row[:-1])]:
        rows.append([f"{len(others)} more", *[0] * (len(truths) - 1), sum(others)])
    return table(["detected as", *truths], [*rows, [NO_DETECTION, *missed[:-1], None]])


def headlines(figures: Figures) -> str:
    """The main figures as a table, with a row for each kind that has any."""
    kinds = ("box", "mask", "depth_blanked/box", "depth_blanked/mask")
    rows = [[kind, *(figures.get(f"{kind}/{name}") for name in _HEADLINES)] for kind in kinds]
    return table(["", *_HEADLINES], [row for row in rows if row[1] is not None])
