"""A whole split's figures, without torch. `found` holds each record's detections, in its order."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rgbz.metrics.coco import coco_figures
from rgbz.metrics.f1 import best_threshold, f1_figures
from rgbz.metrics.fda import fda_figures
from rgbz.metrics.figures import Figures
from rgbz.metrics.matching import false_alarms, match
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.shapes import KINDS, Shapes
from rgbz.sample import Instances, Record

TRUE_CLASS, NO_DETECTION, BACKGROUND = "true class", "no detection", "background"


def summarise(
    records: Sequence[Record],
    found: Sequence[Instances],
    classes: Sequence[str],
    settings: MetricSettings,
    tuned: Mapping[str, float | None] | None = None,
) -> Figures:
    """Every figure, flat: box/AP, mask/F1/plane and so on. An undefined one is None.

    `tuned` holds the score thresholds for F1_tuned, as `best_thresholds` gives them.
    """

    def figures(shapes: Shapes) -> Figures:
        f1 = f1_figures(shapes, settings, (tuned or {}).get(shapes.kind))
        every = coco_figures(shapes) | f1 | fda_figures(shapes, settings)
        return dict(sorted(every.items(), key=lambda item: "/" in item[0]))

    return for_both_kinds(figures, records, found, classes)


def for_both_kinds(
    figures: Callable[[Shapes], Figures],
    records: Sequence[Record],
    found: Sequence[Instances],
    classes: Sequence[str],
) -> Figures:
    return {
        f"{kind}/{name}": value
        for kind in KINDS
        for name, value in figures(Shapes.of(kind, records, found, classes)).items()
    }


def best_thresholds(
    records: Sequence[Record],
    found: Sequence[Instances],
    classes: Sequence[str],
    settings: MetricSettings,
) -> dict[str, float | None]:
    """The score thresholds with the best F1, for "box" and "mask". Choose them on validation."""
    return {k: best_threshold(Shapes.of(k, records, found, classes), settings) for k in KINDS}


def confusion(
    records: Sequence[Record],
    found: Sequence[Instances],
    classes: Sequence[str],
    settings: MetricSettings,
) -> list[dict[str, Any]]:
    """A row for each true class and one for background, from boxes paired whatever their class.

    The columns are the data's classes that the detector knows, any others that it named, and
    "no detection". Each truth and each detection is counted once.
    """
    found = [each.scoring(settings.score_threshold) for each in found]
    known = dict.fromkeys(name for own in dict.fromkeys(f.classes for f in found) for name in own)
    names = list(dict.fromkeys([*classes, *known]))
    nothing = len(names)
    counts = np.zeros((nothing + 1, nothing + 1), np.int64)
    for image in Shapes.of("box", records, found, names).overlaps:
        paired, partners = match(image, settings.iou_threshold, by_class=False)
        taken_for = np.full(len(image.truths), nothing)
        taken_for[partners] = image.labels[paired]
        np.add.at(counts, (image.truths, taken_for), 1)
        np.add.at(counts[nothing], image.labels[false_alarms(image, paired)], 1)

    reserved = (TRUE_CLASS, NO_DETECTION, BACKGROUND)
    titles = [f"{name} (class)" if name in reserved else name for name in names]
    columns = {
        titles[i]: i
        for i, name in enumerate(names)
        if name in known and (i < len(classes) or counts[:, i].any())
    } | {NO_DETECTION: nothing}
    rows = [*enumerate(titles[: len(classes)]), (nothing, BACKGROUND)]
    return [
        {TRUE_CLASS: title} | {name: int(counts[row, column]) for name, column in columns.items()}
        for row, title in rows
    ]
