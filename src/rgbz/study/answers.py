"""The report's first sections: the differences, each arm's scores, and what depth is worth."""

from collections.abc import Iterator, Sequence

import numpy as np

from rgbz.console import counted
from rgbz.draw.page import MARKS, Finding, Picture, Row, Table
from rgbz.draw.plots import Series, curves, forest
from rgbz.metrics.intervals import Interval, interval
from rgbz.metrics.resampling import FIGURES
from rgbz.metrics.shapes import KINDS
from rgbz.study.comparisons import Comparison, Difference
from rgbz.study.design import Arm, spelt
from rgbz.study.evidence import common_figures
from rgbz.study.exhibits import Study, mean_of, over_seeds
from rgbz.study.runs import Run


def findings(study: Study, comparisons: list[Comparison], said: Sequence[str]) -> Iterator[Finding]:
    """A finding for each comparison or, if there is none, the scores. `said` is not repeated."""
    for each in comparisons:
        lead = each.leading(study.kind)[0]
        title = ", ".join(filter(None, (each.title, each.where)))
        yield Finding(
            f"{title} ({counted(lead.seeds, 'seed')}, 95% intervals)",
            each.sentences(study.kind) + each.exceptions(study.kind),
            [note for note in each.notes if note not in said],
            lead.verdict,
        )
    if not comparisons:
        (arm,) = study.arms
        sentences = [
            f"{name.replace('/', ' ')} is {each.words()}."
            for name, each in _scores(study, arm).items()
            if not name.endswith("/AP")
        ]
        seeds = counted(len(arm.runs), "seed")
        yield Finding(f"Test scores, with nothing to compare ({seeds}, 95% intervals)", sentences)
    for arm in study.arms:
        name = f"{study.kind}/AP50"
        kept, blanked = (_mean(arm.runs, key) for key in (name, f"depth_blanked/{name}"))
        if kept is not None and blanked is not None and len(study.arms) <= 4:
            sentence = f"{study.kind} AP50 goes from {kept:.3f} to {blanked:.3f}."
            yield Finding(study.about("With depth blanked at test time", arm), [sentence])


def differences(
    study: Study, comparisons: list[Comparison], caveats: Sequence[str]
) -> Iterator[Table | Picture]:
    if not comparisons:
        return
    lines = [line for each in comparisons for line in (each, *each.parts)]
    heads = [any(line is each for each in comparisons) for line in lines]
    labels = [
        f"{line.title}\n{line.where}".strip() if head else line.where
        for line, head in zip(lines, heads, strict=True)
    ]
    names = [f"{study.kind}/{name}" for name in FIGURES]
    cells = {
        name: [line.differences[name] for line in lines]
        for name in names
        if all(name in line.differences for line in lines)
    }
    columns = [Series.of(name, (d.change for d in column)) for name, column in cells.items()]
    clear = np.array([[d.sign != 0 for d in column] for column in cells.values()])
    yield Picture(
        "differences",
        "Differences from the baseline",
        "Each dot is a paired difference on the test set, and each bar its 95% interval. Grey "
        "means that the runs cannot tell. Intervals are not widened for their number: of twenty "
        "changes that do nothing, expect about one to show a colour.",
        forest(columns, labels, heads, clear),
    )
    metrics = dict.fromkeys(name for line in lines for name in line.differences)
    yield Table(
        "comparisons",
        "Every comparison",
        "The change from the baseline, with its 95% interval beneath.",
        [row for each in comparisons for row in each.rows(caveats)],
        [
            {"change": label}
            | {"seeds": line.leading(study.kind)[0].seeds}
            | {name: _signed(line.differences.get(name)) for name in metrics}
            for line, label in zip(lines, labels, strict=True)
        ],
    )


def scores(study: Study) -> Iterator[Table | Picture]:
    rows: list[Row] = []
    shown: list[Row] = []
    for arm in study.arms:
        head = {"arm": arm.label, "seeds": len(arm.runs)}
        figures = _scores(study, arm)
        rows += [head | {"metric": name} | vars(each) for name, each in figures.items()]
        shown.append(head | {name: each.cell() for name, each in figures.items()})
    caption = "The mean over seeds on the test set, with its 95% interval beneath."
    if len(study.arms) > 1:
        caption += " These can overlap where a paired difference is clear, as arms share images."
    yield Table("scores", "Each arm", caption, rows, shown)
    yield from _trends(study)
    yield _classes(study)


def _classes(study: Study) -> Table:
    names = {f"{name} ({truths:,})": name for name, truths in study.test.truths.items()}
    ap50 = {
        (arm.label, title): _mean(arm.runs, f"{study.kind}/AP50/{name}")
        for arm in study.arms
        for title, name in names.items()
    }
    labels = [arm.label for arm in study.arms]
    if len(names) <= 8:
        shown = [{"arm": arm} | {title: ap50[arm, title] for title in names} for arm in labels]
    else:
        shown = [{"class": title} | {arm: ap50[arm, title] for arm in labels} for title in names]
    figures_by_class = ("AP50", "AP", "F1_tuned", "F1", "precision", "recall")
    return Table(
        "classes",
        f"Each class's {study.kind} AP50",
        "The mean over seeds on the test set. The number of truths is in brackets.",
        [
            {"arm": arm.label, "class": name, "truths": truths}
            | {
                f"{study.kind}/{figure}": _mean(arm.runs, f"{study.kind}/{figure}/{name}")
                for figure in figures_by_class
            }
            for arm in study.arms
            for name, truths in study.test.truths.items()
        ],
        shown,
        folded=len(study.test.truths) > 12,
    )


def depth(study: Study) -> Iterator[Table]:
    rows: list[Row] = []
    shown: list[Row] = []
    for arm in study.arms:
        for run in arm.runs:
            head = {"arm": arm.label, "seed": run.info.seed}
            pairs = {
                name: (kept, blanked)
                for name in (f"{kind}/{figure}" for kind in KINDS for figure in FIGURES)
                if (kept := run.metrics.get(name)) is not None
                and (blanked := run.metrics.get(f"depth_blanked/{name}")) is not None
            }
            rows += [
                head | {"run": run.name, "metric": name, "with_depth": a, "depth_blanked": b}
                for name, (a, b) in pairs.items()
            ]
            cells = {name: f"{b:.3f}\nfrom {a:.3f}" for name, (a, b) in pairs.items()}
            shown += [head | cells] * bool(cells)
    if rows:
        yield Table(
            "depth_blanked",
            f"{counted(len(shown), 'RGB-Z run')}, with depth blanked",
            "The same weights and test images, with all depth marked missing. A fall may only mean "
            "that the model expects some depth to be there: `rgbz probe` tells whether it reads "
            "it, and a comparison with RGB whether depth helps.",
            rows,
            shown,
        )


def _trends(study: Study) -> Iterator[Picture]:
    """Accuracy against each setting that is a number: a line for each value of the others."""
    names = [f"{study.kind}/AP50", f"{study.kind}/F1_tuned"]
    for key in study.arms[0].settings:
        lines: dict[str, dict[float, Arm]] = {}
        for arm in study.arms:
            if (amount := _amount(arm.runs[0], key)) is not None:
                others = spelt({k: v for k, v in arm.settings.items() if k != key})
                lines.setdefault(others, {})[amount] = arm
        if all(len(points) < 2 for points in lines.values()):
            continue
        seeds = max(len(arm.runs) for arm in study.arms)
        panels: dict[str, list[Series]] = {name: [] for name in names}
        for label, points in lines.items():
            x = sorted(points)
            for name in names:
                values = [[run.metrics.get(name) for run in points[each].runs] for each in x]
                padded = [each + [None] * (seeds - len(each)) for each in values]
                panels[name].append(over_seeds(label, np.array(padded, float).T, x))
        source, _, last = key.removeprefix("data.").partition(".")
        words = {"limit": f"{source} training images", "share": f"share of {source} images"}
        axis = words.get(last, key)
        ticks = sorted({amount for points in lines.values() for amount in points})
        yield Picture(
            f"against_{key}",
            f"Accuracy against {axis}",
            "The mean over seeds on the test set, give or take one standard deviation.",
            curves(panels, axis, "", ticks=ticks),
        )


def _amount(run: Run, key: str) -> float | None:
    """A setting as a number. An unset limit or share counts as what the run really used."""
    source, _, last = key.removeprefix("data.").partition(".")
    if source in run.info.sources and last in ("limit", "share"):
        use = run.info.sources[source]
        return use.images if last == "limit" else use.share
    try:
        return float(run.setting(key))
    except ValueError:
        return None


def _scores(study: Study, arm: Arm) -> dict[str, Interval]:
    figures = common_figures([study.evidence[run] for run in arm.runs])
    return {name: interval(values, test.effective).clipped() for name, values, test in figures}


def _mean(runs: Sequence[Run], name: str) -> float | None:
    return mean_of([run.metrics.get(name) for run in runs])


def _signed(difference: Difference | None) -> str | None:
    if difference is None:
        return None
    return MARKS[difference.sign] + difference.change.cell("+.3f")
