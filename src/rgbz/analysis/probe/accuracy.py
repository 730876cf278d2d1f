"""The model's scores in each condition, and what they say about its use of depth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rgbz.analysis.probe.pairing import Pairing
from rgbz.analysis.probe.trials import INTACT, NO_DEPTH, SWAPPED, Observations
from rgbz.metrics.coco import rankings
from rgbz.metrics.intervals import Interval
from rgbz.metrics.resampling import Resampling, resampled_figures
from rgbz.metrics.shapes import KINDS, Shapes
from rgbz.sample import Instances, Record


@dataclass(frozen=True)
class Score:
    """A figure in one condition, and its paired change from the intact images."""

    value: Interval
    change: Interval


Scores = dict[str, dict[str, Score]]
_Figures = dict[str, tuple[np.ndarray, Resampling]]


def score_conditions(
    seen: Observations,
    classes: Sequence[str],
    pairing: Pairing | None,
    tuned: Mapping[str, float | None],
    least_iou: float,
) -> Scores:
    """By condition, then by figure, as in "mask/AP". Each condition has the same figures."""

    def figures(records: Sequence[Record], found: Sequence[Instances]) -> _Figures:
        scored: _Figures = {}
        for kind in KINDS:
            shapes = Shapes.of(kind, records, found, classes)
            if any(not truth.crowd.all() for truth in shapes.truths):
                draws = Resampling.of(shapes.records)
                each = resampled_figures(
                    shapes, rankings(shapes), draws.weights, tuned.get(kind), least_iou
                )
                scored |= {f"{kind}/{name}": (values, draws) for name, values in each.items()}
        return scored

    intact, scores = figures(seen.records, seen.found(INTACT)), {}
    for condition in seen.conditions:
        records, before = seen.records, intact
        if condition == SWAPPED and pairing is not None:
            records = pairing.regrouped(records)
            before = figures(records, seen.found(INTACT))
        after = intact if condition == INTACT else figures(records, seen.found(condition))
        scores[condition] = {
            name: Score(value.clipped(), change)
            for name, (values, draws) in after.items()
            if name in before
            and (value := draws.interval(values))
            and (change := draws.interval(values - before[name][0]))
        }
    common = [name for name in intact if all(name in each for each in scores.values())]
    return {condition: {name: each[name] for name in common} for condition, each in scores.items()}


def leading_figure(scores: Scores) -> str:
    """The one that the verdict rests on. AP also chooses checkpoints, and it sees outlines."""
    return "mask/AP" if "mask/AP" in scores[INTACT] else "box/AP"


def judge_depth(scores: Scores, labelled: bool) -> tuple[str, str]:
    """A verdict in a few words, and a sentence, on whether the model uses its depth.

    Only the swap can show that. It keeps depth that looks right and takes away what it tells,
    whereas a blank may upset a model that merely expects some depth to be there.
    """
    if not scores[INTACT]:
        return "cannot tell", "With no objects to score, these images say nothing about depth."
    name = leading_figure(scores)
    figure, blank = name.replace("/", " "), scores[NO_DEPTH][name].change
    swap = scores[SWAPPED][name].change if SWAPPED in scores else None
    evidence = f"with none by {blank.words('+.3f')}"
    if swap is not None:
        evidence = f"with another image's depth by {swap.words('+.3f')}, and {evidence}"
    evidence = f"{figure} changes {evidence}."
    moved = any(
        score.change.value
        for condition in (NO_DEPTH, SWAPPED)
        for score in scores.get(condition, {}).values()
    )
    if not moved and scores[INTACT][name].value.value > 0:
        return "ignores depth", (
            "This model shows no use of its depth: no score changes when it is blanked or swapped."
        )
    if not labelled:
        return "reacts to depth", (
            "This model's detections change with its depth, and only labels can tell whether for "
            f"the better: against its own detections, {evidence}"
        )
    if swap is not None and swap.sign < 0:
        if blank.sign > 0:
            return "uses depth", f"This model uses its depth, yet does better without: {evidence}"
        return "uses depth", f"This model uses its depth: {evidence}"
    if blank.sign > 0:
        return "depth harms it", f"This model does better without its depth: {evidence}"
    if blank.sign < 0:
        return "expects depth", (
            "This model does worse with no depth at all, but these images cannot tell whether it "
            f"reads what its depth shows: {evidence}"
        )
    return "cannot tell", f"These images cannot tell whether this model uses its depth: {evidence}"
