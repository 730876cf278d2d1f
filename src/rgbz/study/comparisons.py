"""Paired differences between arms, as numbers and as plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rgbz.metrics.intervals import Interval, interval
from rgbz.metrics.shapes import Kind
from rgbz.study.design import Arm, Contrast, contrasts_of, paired_runs, spelt
from rgbz.study.evidence import Evidence, common_figures
from rgbz.study.runs import Run

COLUMNS = (
    *("test_set", "setting", "baseline", "value", "where", "metric", "baseline_score", "score"),
    *("difference", "low", "high", "verdict", "seeds", "test_groups", "sentence", "notes"),
)
ONE_SEED = "With one seed, the interval covers only the test images: another seed may disagree."


@dataclass(frozen=True)
class Difference:
    """One figure's mean under the baseline, and its change."""

    metric: str
    baseline: float
    change: Interval
    seeds: int
    groups: int

    @property
    def sign(self) -> int:
        """Whether it is surely better (1) or worse (-1). One seed never settles it."""
        return 0 if self.seeds == 1 else self.change.sign

    @property
    def verdict(self) -> str:
        return {1: "better", -1: "worse", 0: "cannot tell"}[self.sign]

    def sentence(self, subject: str) -> str:
        value, low, high = self.change.value, self.change.low, self.change.high
        change = f"{subject} changes {self.metric.replace('/', ' ')}"
        if low is None or high is None:
            return f"{change} by {value:+.3f}, on too few test images for an interval."
        span = self.change.words("+.3f")
        if self.seeds == 1:
            return f"In one seed, {change} by {span}."
        if not self.sign:
            return f"The runs cannot tell whether {change}: {span}."
        near, far = sorted((abs(low), abs(high)))
        moves = f"{'raises' if value > 0 else 'lowers'} {self.metric.replace('/', ' ')}"
        return f"{subject} {moves} by {abs(value):.3f}, between {near:.3f} and {far:.3f}."


@dataclass(frozen=True)
class Comparison:
    """A contrast in one context, or averaged over all of them.

    Attributes:
        where: the other settings, in words; empty if none varies.
        parts: the same contrast in each context, if this is their average.
    """

    contrast: Contrast
    where: str
    differences: dict[str, Difference]
    notes: list[str]
    parts: list["Comparison"]

    @property
    def title(self) -> str:
        return f"{spelt(self.contrast.after)} against {', '.join(self.contrast.before.values())}"

    def leading(self, kind: Kind) -> list[Difference]:
        names = (f"{kind}/AP50", f"{kind}/F1_tuned")
        return [self.differences[name] for name in names if name in self.differences]

    def sentences(self, kind: Kind) -> list[str]:
        return [each.sentence(spelt(self.contrast.after)) for each in self.leading(kind)]

    def exceptions(self, kind: Kind) -> list[str]:
        """The contexts in which the runs show something that the average does not."""
        return [
            f"But {part.where}, {own.sentence(spelt(self.contrast.after))}"
            for part in self.parts
            for own in part.leading(kind)
            if own.metric in self.differences
            and own.verdict not in ("cannot tell", self.differences[own.metric].verdict)
        ]

    def rows(self, caveats: Sequence[str]) -> Iterator[dict[str, Any]]:
        before, after = self.contrast.before, self.contrast.after
        for each in self.differences.values():
            change = each.change
            cells = (
                *(", ".join(part) for part in (before, before.values(), after.values())),
                *(self.where, each.metric, each.baseline, each.baseline + change.value),
                *(change.value, change.low, change.high, each.verdict, each.seeds, each.groups),
                *(each.sentence(spelt(after)), " ".join(dict.fromkeys([*self.notes, *caveats]))),
            )
            yield dict(zip(COLUMNS[1:], cells, strict=True))
        for part in self.parts:
            yield from part.rows(caveats)


def compare(arms: Sequence[Arm], evidence: Mapping[Run, Evidence]) -> list[Comparison]:
    """One comparison for each setting's later values, against its first."""
    comparisons = []
    for contrast in contrasts_of(arms):
        shared = [
            {key: value for key, value in base.settings.items() if changed.settings[key] == value}
            for base, changed in contrast.pairs
        ]
        parts = [
            _comparison(
                contrast, [pair], f"where {spelt(context)}" if context else "", evidence, []
            )
            for pair, context in zip(contrast.pairs, shared, strict=True)
        ]
        keys = dict.fromkeys(key for context in shared for key in context)
        over = ", ".join(key for key in keys if len({each.get(key) for each in shared}) > 1)
        if len(parts) > 1:
            parts = [
                _comparison(contrast, contrast.pairs, f"averaged over {over}", evidence, parts)
            ]
        comparisons += parts
    return comparisons


def _comparison(
    contrast: Contrast,
    pairs: Sequence[tuple[Arm, Arm]],
    where: str,
    evidence: Mapping[Run, Evidence],
    parts: list[Comparison],
) -> Comparison:
    # Contexts share their seeds, so they are averaged within a seed, not counted as more seeds.
    contexts = [paired_runs(*pair) for pair in pairs]
    seeds = min(map(len, contexts))
    runs = [run for context in contexts for pair in context[:seeds] for run in pair]

    differences = {}
    for metric, values, test in common_figures([evidence[run] for run in runs]):
        before, after = values.reshape(len(contexts), seeds, 2, -1).mean(axis=0).swapaxes(0, 1)
        change = interval(after - before, test.effective)
        baseline = float(before[:, 0].mean())
        differences[metric] = Difference(metric, baseline, change, seeds, test.groups)

    notes = [ONE_SEED] * (seeds == 1) + _confounds(runs[::2], runs[1::2])
    if spare := len({run for pair in pairs for arm in pair for run in arm.runs} - set(runs)):
        notes.append(f"Runs left out of this comparison for want of a partner seed: {spare}.")
    arms = [arm for pair in pairs for arm in pair]
    for note in dict.fromkeys(note for run in runs for note in run.info.notes):
        owners = [arm.label for arm in arms if any(note in run.info.notes for run in arm.runs)]
        notes.append(note if len(owners) == len(arms) else f"For {'; '.join(owners)}: {note}")
    return Comparison(contrast, where, differences, notes, parts)


def _confounds(baseline: Sequence[Run], changed: Sequence[Run]) -> list[str]:
    def steps(runs: Sequence[Run]) -> str:
        counts = sorted(run.info.steps for run in runs)
        return " to ".join(dict.fromkeys(f"{count:,}" for count in (counts[0], counts[-1])))

    notes = []
    if any(a.info.steps != b.info.steps for a, b in zip(baseline, changed, strict=True)):
        notes.append(
            f"The steps differ, {steps(changed)} against {steps(baseline)}, so this also measures "
            "the length of training."
        )
    if len({run.info.code for run in (*baseline, *changed)}) > 1:
        notes.append("These runs were trained by different versions of rgbz's code.")
    return notes
