"""The measures in words and tables."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from rgbz.analysis.gap import clusters, distances
from rgbz.analysis.gap.detection import STAGES
from rgbz.analysis.gap.halves import LEAST_GROUPS
from rgbz.analysis.gap.measures import Comparison, Measures
from rgbz.analysis.gap.settings import Space, View
from rgbz.analysis.gap.views import REPEATED, TINY, Views
from rgbz.draw.page import Exhibit, Finding, Row, Table
from rgbz.metrics.intervals import Interval

_SPACES = {"dinov2": "DINOv2's space", "vae": "the VAE's space"}
_FORMS = {"dinov2": ".2f", "vae": ".3f"}


def where(view: View, space: Space) -> str:
    return f"{view} in {_SPACES[space]}"


def findings(measures: Measures, space: Space) -> list[Finding]:
    """How far each source is in this space, what the spaces cluster by, and what the VAE loses."""
    found = [_how_far(measures, source, space) for source in measures.sources[1:]]
    if sentences := list(_clustered_by(measures)):
        found.append(Finding("What the spaces cluster by, from 0 to 1", sentences))
    if sentences := list(_survived(measures)):
        found.append(Finding("What the detector finds after the VAE", sentences))
    return found


def distance_tables(measures: Measures) -> list[Exhibit]:
    real = measures.sources[0]
    overall = {key: found for key, found in measures.distances.items() if key.name is None}
    caption = (
        f"From half of the {real} pictures to as many of each source's; the baseline is to their "
        "own other half. KID is 0 for like sets, and is comparable only within one space. Coverage "
        f"is the share of {real} pictures with a render among their {distances.NEIGHBOURS} nearest "
        "neighbours: about 0.88 for like sets. Accuracy is a classifier's at telling the two apart "
        "on held-out groups: 0.5 for like sets. Those two depend on the pictures a side, which the "
        f"smallest source sets for all. A figure needs {LEAST_GROUPS} groups on each side."
    )
    shown = [
        {"space": key.space, "view": key.view} | _distance_row(key, measures) for key in overall
    ]
    shown.sort(key=lambda row: row["space"])
    tables: list[Exhibit] = [Table("distances", "Overall", caption, _long(overall), shown)]
    for view, space in measures.clusters:
        classes = {
            key: found
            for key, found in measures.distances.items()
            if key[:2] == (view, space) and key.name is not None
        }
        shown = [{"class": key.name} | _distance_row(key, measures) for key in classes]
        title = f"By class: {where(view, space)}"
        tables.append(Table("distances", title, "", _long(classes), shown, folded=True))
    return tables


def cluster_tables(measures: Measures) -> list[Exhibit]:
    scored = {key: scores for key, scores in measures.clusters.items() if scores}
    rows = [
        {"view": view, "space": space, "by": by, **vars(score)}
        for (view, space), scores in scored.items()
        for by, score in scores.items()
    ]
    shown = [
        {"space": space, "view": view} | {by: score.cell(".2f") for by, score in scores.items()}
        for (view, space), scores in sorted(scored.items(), key=lambda item: item[0][1])
    ]
    caption = (
        f"How often a picture's {clusters.NEIGHBOURS} nearest neighbours from other groups share "
        f"its background's colour, its class or its domain ({measures.sources[0]} or rendered): 0 "
        "is chance, and 1 is always. A cut-out's background is the one that was hidden."
    )
    return [Table("clustering", "What neighbours share", caption, rows, shown)] * bool(rows)


def survival_tables(measures: Measures) -> list[Exhibit]:
    rows, shown = [], []
    for each in measures.survivals:
        for name in each.f1[STAGES[0]]:
            scores = {stage: each.f1[stage][name] for stage in STAGES}
            head = {"domain": each.domain, "class": name}
            rows += [head | {"stage": stage, **vars(f1)} for stage, f1 in scores.items()]
            head["class"] = name or f"mean, over {each.images} images"
            shown.append(head | {stage: f1.cell(".2f") for stage, f1 in scores.items()})
    caption = (
        "Box F1 at the checkpoint's own threshold, without depth, on scenes that the VAE was not "
        "trained on. Inputs are the originals shrunk to 128 px. The scenes come from the "
        "validation split as far as it goes; the detector may have been trained on the others."
    )
    return [Table("detector", "The detector's F1", caption, rows, shown)] * bool(rows)


def data_tables(views: Views, images: dict[str, int]) -> list[Exhibit]:
    """`images` counts what each source offered."""
    rows = []
    for view, pictures in views.pictures.items():
        for source, count in images.items():
            own = pictures.sources == source
            row: Row = {"view": view, "source": source, "images": count}
            row |= {why: views.left_out[view, source, why] for why in (TINY, REPEATED)}
            row |= {"pictures": int(own.sum()), "groups": len(np.unique(pictures.groups[own]))}
            classes = Counter(pictures.names[own].tolist()).most_common(12)
            rows.append(row | {"classes": ", ".join(f"{name} {n}" for name, n in classes)})
    shown = [{key: cell for key, cell in row.items() if key != "classes"} for row in rows]
    by_class = [{key: row[key] for key in ("view", "source", "classes")} for row in rows]
    caption = "Images left out as tiny, empty or repeated, and the pictures made of the rest."
    return [
        Table("pictures", "What was compared", caption, rows, shown),
        Table("pictures", "Its commonest classes", "", [], by_class, folded=True),
    ]


def about_outlines(views: Views) -> list[str]:
    if views.masked or "cutouts" not in views.pictures:
        return []
    ious = views.outline_iou
    checked = f" Where there are masks, their mean IoU is {np.mean(ious):.2f}." if ious else ""
    return [
        "Some objects have only boxes, so all cut-outs follow outlines that were estimated from "
        f"colour.{checked} For better ones, first add masks with rgbz label using=boxes."
    ]


def _how_far(measures: Measures, source: str, space: Space) -> Finding:
    real, form = measures.sources[0], _FORMS[space]
    sentences, notes, signs = [], [], []
    for view in dict.fromkeys(key.view for key in measures.distances):
        found, baseline = (measures.distances[Comparison(view, space, s)] for s in (source, real))
        if found is None or baseline is None:
            notes.append(f"As {view}, {source} or {real} has under {LEAST_GROUPS} groups.")
            continue
        kid, coverage, accuracy = found.figures.values()
        signs.append(kid.sign)
        sentences.append(
            f"As {view}: KID {kid.words(form)}. It covers {coverage.value:.0%} of the {real} "
            f"pictures (baseline {baseline.figures['coverage'].value:.0%}), and a classifier is "
            f"{accuracy.value:.0%} right."
        )
        classes = sorted(
            (each.figures["KID"].value, key.name)
            for key, each in measures.distances.items()
            if key[:3] == (view, space, source) and key.name and each
        )
        if len(classes) > 1 and kid.sign > 0:
            (least, nearest), (most, farthest) = classes[0], classes[-1]
            notes.append(
                f"As {view}, KID by class runs from {least:{form}} for {nearest} to "
                f"{most:{form}} for {farthest}."
            )
    verdict = "too few to say" if not signs else "a clear gap" if 1 in signs else "no clear gap"
    title = f"From {real} to {source}, in {_SPACES[space]}"
    return Finding(title, sentences, notes, verdict)


def _clustered_by(measures: Measures) -> Iterator[str]:
    for (view, space), scores in sorted(measures.clusters.items(), key=lambda item: item[0][1]):
        if ranked := sorted(scores.items(), key=lambda item: -item[1].value):
            listed = ", ".join(f"{by} {score.value:.2f}" for by, score in ranked)
            yield f"For {where(view, space)}: {listed}."


def _survived(measures: Measures) -> Iterator[str]:
    for each in measures.survivals:
        original, shrunk, copied = (each.f1[stage][None] for stage in STAGES)
        yield (
            f"On {each.images} {each.domain} images, F1 is {original.value:.2f}; at 128 px, "
            f"{shrunk.value:.2f}; and on their reconstructions, {copied.words('.2f')}."
        )


def _distance_row(key: Comparison, measures: Measures) -> Row:
    found = measures.distances[key]
    baseline = key.source == measures.sources[0]
    forms = dict.fromkeys(distances.FIGURES, ".2f") | {"KID": _FORMS[key.space]}
    cells = {name: found and found.figures[name].cell(form) for name, form in forms.items()}
    return {
        "to": f"{key.source} (baseline)" if baseline else key.source,
        **cells,
        "pictures a side": found and found.pictures,
    }


def _long(found: dict[Comparison, distances.Distance | None]) -> list[Row]:
    """A row for each figure, for CSV files and dashboards."""
    undefined = dict.fromkeys(vars(Interval(0, None, None)))
    return [
        {"view": view, "space": space, "source": source, "class": name, "figure": figure}
        | (vars(each.figures[figure]) | {"pictures": each.pictures} if each else undefined)
        for (view, space, source, name), each in found.items()
        for figure in distances.FIGURES
    ]
