"""The report's section on training: Dale's figures 2.7 and 2.8, and Badruswamy's table 2."""

from collections.abc import Iterator

import numpy as np

from rgbz.draw.page import Picture, Row, Table
from rgbz.draw.plots import Series, bars, curves
from rgbz.study.design import Arm
from rgbz.study.exhibits import Study, mean_of, over_seeds

_SPREAD = "the mean over seeds, give or take one standard deviation"


def learning(study: Study) -> Iterator[Table | Picture]:
    if not all(run.history for run in study.runs):
        return
    # An epoch of a larger training set is longer, so such arms are lined up by step instead.
    lengths = [run.history[-1]["epoch"] / max(run.history[-1]["step"], 1) for run in study.runs]
    clock = "epoch" if np.allclose(lengths, lengths[0]) else "step"
    names = (f"{study.kind}/AP50", f"{study.kind}/AP")
    panels = {
        name: [mean_curve(arm, clock, f"val/{name}") for arm in study.drawn] for name in names
    }
    yield Picture(
        "ap_by_epoch",
        f"Validation AP by {clock}",
        f"The weights with the best AP are the ones tested. Each line is {_SPREAD}.",
        curves(panels, clock, "", unit=True),
    )
    yield from _f1(study, clock)
    yield from _losses(study, clock)


def _f1(study: Study, clock: str) -> Iterator[Table | Picture]:
    kind = study.kind
    suffixes = {"all classes": ""} | {f"{name} ": f"/{name}" for name in study.classes}
    if len(study.classes) == 1:
        del suffixes["all classes"]
    panels = {
        title: [mean_curve(arm, clock, f"val/{kind}/F1{suffix}") for arm in study.drawn]
        for title, suffix in suffixes.items()
    }
    yield Picture(
        "f1_by_epoch",
        f"Validation {kind} F1 by {clock}",
        f"At the fixed score threshold: {_SPREAD}.",
        curves(panels, clock, "F1", unit=True),
    )

    best, tested = [], []
    for i, arm in enumerate(study.drawn):
        peaks = np.array([_peak(lines[i]) for lines in panels.values()])
        best.append(Series(arm.label, *peaks.T))
        names = [f"{kind}/F1_tuned{suffix}" for suffix in suffixes.values()]
        tested.append(
            over_seeds(arm.label, np.array([[*map(r.metrics.get, names)] for r in arm.runs]))
        )
    yield Picture(
        "best_f1",
        f"Best {kind} F1",
        f"The peak of each F1 curve above, which flatters as any maximum does, and the test score "
        f"of the weights and threshold chosen on validation: {_SPREAD}.",
        bars({"Best epoch, on validation": best, "F1_tuned, on test": tested}, [*suffixes], "F1"),
    )


def _losses(study: Study, clock: str) -> Iterator[Table | Picture]:
    columns = dict.fromkeys(key for run in study.runs for row in run.history for key in row)
    parts = [key.removeprefix("train/") for key in columns if key.startswith("train/loss")]
    if not parts:
        return
    titles = {part: part.removeprefix("loss").strip("_") or "total" for part in parts}
    panels = {
        titles[part]: [
            mean_curve(arm, clock, f"{split}/{part}", dashed=split == "val")
            for arm in study.drawn
            for split in ("train", "val")
        ]
        for part in parts
    }
    yield Picture(
        "losses",
        "Losses",
        f"Training losses are solid and validation losses dashed: {_SPREAD}. Arms that train on "
        "different sources have training losses that cannot be compared.",
        curves(panels, clock, "loss"),
    )
    rows: list[Row] = []
    for arm in study.arms:
        chosen = [
            min(run.history, key=lambda row: abs(row["step"] - run.info.best_step))
            for run in arm.runs
        ]
        rows += [
            {"arm": arm.label, "split": split}
            | {titles[p]: mean_of([row.get(f"{split}/{p}") for row in chosen]) for p in parts}
            for split in ("train", "val")
        ]
    shown = [
        {"arm": train["arm"]}
        | {part: f"{_number(train[part])}\n{_number(val[part])}" for part in titles.values()}
        for train, val in zip(rows[::2], rows[1::2], strict=True)
    ]
    caption = "The mean over seeds of the training loss, with the validation loss beneath."
    yield Table("losses", "Losses of the chosen weights", caption, rows, shown)


def _number(loss: float | None) -> str:
    return "-" if loss is None else f"{loss:.3f}"


def mean_curve(arm: Arm, clock: str, column: str, dashed: bool = False) -> Series:
    """Every seed counts at every time, though stages that end early shift its validations.

    A seed is interpolated between its own, and keeps its last value once it has stopped.
    """
    seeds = [{row[clock]: row.get(column, np.nan) for row in run.history} for run in arm.runs]
    times = sorted({time for seed in seeds for time in seed})
    values = [np.interp(times, list(seed), list(seed.values()), left=np.nan) for seed in seeds]
    return over_seeds(arm.label, values, times, dashed)


def _peak(line: Series) -> np.ndarray:
    points = np.array([line.y, line.low, line.high])
    return points[:, np.nan_to_num(points[0], nan=-1).argmax()]
