"""All that the report needs from a run's test predictions, without keeping the predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from rgbz.formats.results import read_results
from rgbz.metrics.coco import rankings
from rgbz.metrics.diagnosis import Diagnosis, diagnose
from rgbz.metrics.resampling import FIGURES, Resampling, resampled_figures
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.shapes import KINDS, Kind, Shapes
from rgbz.metrics.summary import confusion
from rgbz.sample import Instances, Record
from rgbz.study.runs import Run

WORST = 6


@dataclass(frozen=True)
class Outcome:
    """One run's test results on one kind of shape. Errors are at the run's tuned threshold.

    Attributes:
        images, groups, effective, by_image: the test set, as in `Resampling`.
        figures: [1 + draws] for each of FIGURES that is defined.
        truths: each class's number of truths, for the classes that have any.
        precision: [101] for each of those classes, against recall.
        worst: the images with the most errors, each with its detections and its errors by kind.
    """

    images: int
    groups: int
    effective: float
    by_image: bool
    figures: dict[str, np.ndarray]
    truths: dict[str, int]
    precision: dict[str, np.ndarray]
    diagnosis: Diagnosis
    worst: list[tuple[Record, Instances, np.ndarray]]


@dataclass(frozen=True)
class Evidence:
    """`kinds` lacks a kind of shape that the run could not be scored on."""

    kinds: dict[Kind, Outcome]
    confusion: list[dict[str, Any]]


def evidence_of(run: Run) -> Evidence:
    truth = run.truth()
    found = read_results(run.folder.predictions, truth.records, truth.classes)
    settings = MetricSettings.model_validate(run.config["metrics"])
    tuned = run.info.thresholds
    kinds = {}
    for kind in KINDS:
        if run.metrics.get(f"{kind}/AP") is not None:
            shapes = Shapes.of(kind, truth.records, found, truth.classes)
            kinds[kind] = score(shapes, settings, tuned.get(kind))
    if tuned.get("box") is not None:
        settings = settings.model_copy(update={"score_threshold": tuned["box"]})
    return Evidence(kinds, confusion(truth.records, found, truth.classes, settings))


def common_figures(runs: Sequence[Evidence]) -> Iterator[tuple[str, np.ndarray, Outcome]]:
    """Each figure that all runs have: its name, its values [runs, 1 + draws], and its test set."""
    for kind, name in product(KINDS, FIGURES):
        if all(kind in run.kinds and name in run.kinds[kind].figures for run in runs):
            values = np.array([run.kinds[kind].figures[name] for run in runs])
            yield f"{kind}/{name}", values, runs[0].kinds[kind]


def score(shapes: Shapes, settings: MetricSettings, tuned: float | None) -> Outcome:
    draws, ranked = Resampling.of(shapes.records), rankings(shapes)
    figures = resampled_figures(shapes, ranked, draws.weights, tuned, settings.iou_threshold)
    least = settings.score_threshold if tuned is None else tuned
    diagnosis = diagnose(shapes, least, settings.iou_threshold)
    faults = diagnosis.errors.sum(axis=1)
    worst = [i for i in np.argsort(-faults, kind="stable")[:WORST] if faults[i]]
    present = {c: each for c, each in zip(shapes.classes, ranked, strict=True) if each.truths.any()}
    return Outcome(
        len(shapes.records),
        draws.groups,
        draws.effective,
        draws.by_image,
        figures,
        {name: int(ranking.truths.sum()) for name, ranking in present.items()},
        {name: ranking.precision() for name, ranking in present.items()},
        diagnosis,
        [(shapes.records[i], shapes.found[i].scoring(least), diagnosis.errors[i]) for i in worst],
    )
