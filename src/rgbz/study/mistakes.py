"""The report's sections on what goes wrong, and in which images."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress

import numpy as np

from rgbz.console import counted
from rgbz.draw.page import Picture, Table
from rgbz.draw.plots import Series, bars, curves, stacks
from rgbz.draw.sheets import comparison, grid
from rgbz.errors import UserError
from rgbz.formats.pixels import load_sample
from rgbz.metrics.coco import RECALLS
from rgbz.metrics.diagnosis import ERRORS, SIZES
from rgbz.metrics.summary import TRUE_CLASS
from rgbz.study.design import Arm
from rgbz.study.exhibits import Study, over_seeds

_TUNED = "At each run's tuned score threshold"


def mistakes(study: Study) -> Iterator[Table | Picture]:
    yield _precision_and_recall(study)
    yield from _errors(study)
    yield from _sizes(study)
    yield from (_confusion(study, arm) for arm in study.arms)


def worst_images(study: Study) -> Iterator[Picture | str]:
    """For each arm's first seed. The more arms there are, the fewer images each gets."""
    most, lost = max(2, 24 // len(study.drawn)), []
    for number, arm in enumerate(study.drawn, 1):
        run, tiles, captions = arm.runs[0], [], []
        for record, found, errors in study.scored(arm)[0].worst[:most]:
            try:
                sample = load_sample(record, depth=run.info.channels == "rgbz")
            except (UserError, OSError):
                lost.append(record.name)
                continue
            tiles.append(comparison(sample, found))
            kinds = (f"{count} {kind}" for kind, count in zip(ERRORS, errors, strict=True) if count)
            captions.append(f"{record.name}: {', '.join(kinds)}")
        if tiles:
            across = 1 if max(tile.shape[1] for tile in tiles) > 700 else min(len(tiles), 2)
            yield Picture.of_photos(
                f"worst_images_{number}",
                study.about("Most errors", arm),
                f"Seed {run.info.seed}, at its tuned score threshold.",
                grid(tiles, captions, across),
                folded=number > 2,
            )
    if lost:
        names = ", ".join(dict.fromkeys(lost))
        yield f"These images or their depth have moved or changed since training: {names}."


def _precision_and_recall(study: Study) -> Picture:
    def lines(names: list[str]) -> list[Series]:
        return [
            Series(
                arm.label,
                np.mean([each.precision[n] for n in names for each in study.scored(arm)], axis=0),
                x=RECALLS,
            )
            for arm in study.drawn
        ]

    truths = study.test.truths
    panels = {"all classes": lines(list(truths))} if len(truths) > 1 else {}
    panels |= {f"{name} ({truths[name]:,})": lines([name]) for name in study.classes}
    return Picture(
        "precision_recall",
        "Precision against recall",
        f"The mean over seeds on the test set, at {study.kind} IoU 0.5, so the area under a curve "
        "is its AP50. The number of truths is in brackets.",
        curves(panels, "recall", "precision", unit=True),
    )


def _errors(study: Study) -> Iterator[Table | Picture]:
    labels = [arm.label for arm in study.arms]
    counts = np.array(
        [np.mean([s.diagnosis.errors.sum(axis=0) for s in study.scored(a)], 0) for a in study.arms]
    )
    parts = [Series(kind, column) for kind, column in zip(ERRORS, counts.T, strict=True)]
    truths = counted(sum(study.test.truths.values()), "truth")
    yield Picture(
        "errors",
        "Errors by kind",
        f"{_TUNED}, as a mean over seeds. A wrong class lies on a truth of another class. A poorly "
        "placed detection overlaps a truth of its own class, but too little to be paired. A "
        "duplicate lies on a truth that is taken, and background on nothing. A truth is missed if "
        "no detection is near.",
        stacks(parts, labels, f"errors, on a test set of {truths}"),
    )
    rows = [
        {"arm": label} | dict(zip(ERRORS, row.tolist(), strict=True))
        for label, row in zip(labels, counts, strict=True)
    ]
    shown = [row | {kind: f"{row[kind]:.1f}" for kind in ERRORS} for row in rows]
    yield Table("errors", "Errors by kind, as numbers", "", rows, shown, folded=True)


def _sizes(study: Study) -> Iterator[Table | Picture]:
    present = study.test.diagnosis.truths > 0
    truths, sizes = study.test.diagnosis.truths[present], list(compress(SIZES, present))
    recall = [
        over_seeds(arm.label, [s.diagnosis.recalled[present] / truths for s in study.scored(arm)])
        for arm in study.arms
    ]
    names = [f"{size}\n({count:,})" for size, count in zip(sizes, truths, strict=True)]
    yield Picture(
        "recall_by_size",
        "Recall by object size",
        f"{_TUNED}. Size is the square root of the area, in the original image; the number of "
        "truths is in brackets.",
        bars({"": recall[: len(study.drawn)]}, names, "recall"),
    )
    rows = [
        {"arm": each.label, "size": size, "truths": int(count), "recall": float(value)}
        for each in recall
        for size, count, value in zip(sizes, truths, np.asarray(each.y), strict=True)
    ]
    yield Table("recall_by_size", "Recall by object size, as numbers", "", rows, folded=True)


def _confusion(study: Study, arm: Arm) -> Table:
    counts: Counter[tuple[str, str]] = Counter()
    for run in arm.runs:
        for row in study.evidence[run].confusion:
            counts.update({(row[TRUE_CLASS], k): n for k, n in row.items() if k != TRUE_CLASS})
    filled = {cell: count for cell, count in counts.items() if count}
    used = {name for cell in filled for name in cell}
    truths, guesses = (
        [name for name in dict.fromkeys(side) if name in used] for side in zip(*counts, strict=True)
    )
    return Table(
        "confusion",
        study.about("Confusion", arm),
        f"{_TUNED}, summed over {counted(len(arm.runs), 'seed')}. Boxes are paired whatever their "
        "class; columns are what was predicted.",
        [
            {"arm": arm.label, TRUE_CLASS: truth, "predicted": guess, "count": count}
            for (truth, guess), count in filled.items()
        ],
        [{TRUE_CLASS: t} | {guess: counts[t, guess] for guess in guesses} for t in truths],
        heat=True,
        folded=arm not in study.arms[:2] or len(truths) > 15,
    )
