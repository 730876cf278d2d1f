"""Each of the probe's measurements as figures, as sentences and as exhibits for the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rgbz.analysis.probe.accuracy import Scores, leading_figure
from rgbz.analysis.probe.spectra import BANDS
from rgbz.analysis.probe.swap import CONTROLS, LEAST_IOU, Measure, Swap
from rgbz.analysis.probe.trials import INTACT, NO_COLOUR, Observations, noisy
from rgbz.console import counted
from rgbz.draw.page import MARKS, Exhibit, Finding, Picture, Row, Table
from rgbz.draw.plots import Series, curves, forest
from rgbz.metrics.intervals import Interval
from rgbz.metrics.resampling import Resampling, resampled_ratio


@dataclass
class Section:
    figures: dict[str, Interval] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)

    def table(self, name: str, title: str, caption: str, shown: list[Row]) -> None:
        """Show `shown`. The table's rows, for a CSV file, are all the figures so far."""
        rows = [{"figure": key} | vars(each) for key, each in self.figures.items()]
        if rows:
            self.exhibits.append(Table(name, title, caption, rows, shown))


def spectra(seen: Observations) -> Section:
    section, draws, shown = Section(), Resampling.of(seen.records), []
    for name, shares in seen.bands.items():
        row: Row = {"image": name}
        for band, each in zip(BANDS, np.transpose(shares), strict=True):
            if mean := draws.interval(_mean(each, draws)):
                section.figures[f"power/{name}/{band.replace(' ', '_')}"] = mean.clipped()
                row[band] = mean.clipped().cell(".1%")
        shown.append(row)
    caption = (
        "The mean share of an image's power at each wavelength, at the size that the network sees. "
        "Checks, grain and holes in depth raise the short ones."
    )
    section.table("spectra", "Power by wavelength", caption, shown)
    return section


def activation(seen: Observations) -> Section:
    section, draws, shown, sentences = Section(), Resampling.of(seen.records), [], []
    for name, shares in seen.on_objects.items():
        unused = np.where(np.equal(seen.area, 0) | np.isnan(shares), np.nan, 0)
        share, area = (_mean(each + unused, draws) for each in (shares, seen.area))
        figures = {"on_objects": share, "area": area, "ratio": share / area}
        found = {key: i for key, each in figures.items() if (i := draws.interval(each))}
        if not found:
            continue
        found |= {key: found[key].clipped() for key in ("on_objects", "area")}
        section.figures |= {f"activation/{name}/{key}": each for key, each in found.items()}
        shown.append(
            {"stage": name, "activation on objects": found["on_objects"].cell(".1%")}
            | {"their area": found["area"].cell(".1%"), "ratio": found["ratio"].cell(".2f")}
        )
        sentences.append(
            f"After {'the ' * (name == 'stem')}{name}, {share[0]:.1%} of the activation falls on "
            f"the objects, which cover {area[0]:.1%} of the image: a ratio of "
            f"{found['ratio'].words('.2f')}."
        )
    caption = (
        "All of a stage's maps, summed; the mean over the images that hold objects. Activation "
        "that took no notice of them would have a ratio of 1."
    )
    section.table("activation", "Where the activation falls", caption, shown)
    if sentences:
        section.findings.append(Finding("Feature maps", sentences[:1] + sentences[1:][-1:]))
    return section


def swap(result: Swap) -> Section:
    section, shown = Section(), []
    for name, each in result.measures.items():
        key = name.replace("shape", result.kind)
        section.figures[f"swap/{key}"] = each.rate
        row = {"measure": key.replace("_", " "), "count": f"{each.hits:,} of {each.total:,}"}
        row["swapped"] = each.rate.cell(".0%")
        for control in (control for control in CONTROLS if control in each.controls):
            section.figures[f"swap/{key}/{control}"] = each.controls[control]
            section.figures[f"swap/{key}/over_{control}"] = each.excess[control]
            row[control] = each.controls[control].cell(".0%")
            row[f"over {control}"] = each.excess[control].cell("+.0%")
        shown.append(row)
    caption = (
        f"The {result.kind} follows a side when a detection outlines one of its objects: IoU at "
        f"least {LEAST_IOU}, and more than with any of the other side's. The class follows a side "
        "when it is that of the side's nearest object, where the two sides differ. A hybrid has "
        "the depth's outline and the colour's class. Chance puts an unrelated image's objects in "
        "that side's place. Unswapped is the score of a model that ignores that side."
    )
    section.table("swap", "What the detections follow", caption, shown)

    sentences = [
        _follows(what, side, result.measures[f"{key}_follows_{side}"])
        for key, what in (("shape", result.kind), ("class", "class"))
        for side in ("colour", "depth")
        if f"{key}_follows_{side}" in result.measures
    ]
    notes = []
    if "hybrid" not in result.measures:
        notes.append("The two sides never suggested different classes, so the class tells nothing.")
    if sentences:
        section.findings.append(Finding("With another image's depth", sentences, notes))
    return section


def accuracy(scores: Scores, noise: Sequence[float], labelled: bool) -> Section:
    section, shown = Section(), []
    if not scores[INTACT]:
        return section
    for condition, figures in scores.items():
        row = {"condition": condition.replace("_", " ")}
        for name, each in figures.items():
            section.figures[f"{condition}/{name}"] = each.value
            row[name] = each.value.cell()
            if condition != INTACT:
                section.figures[f"{condition}/{name}/change"] = each.change
                row[name] = MARKS[each.change.sign * labelled] + row[name]
        shown.append(row)
    against = "the labels" if labelled else "the model's own detections in the intact images"
    caption = f"Against {against}."
    if labelled and len(scores) > 1:
        caption += " An arrow marks a paired change whose interval leaves out 0."
    section.table("accuracy", "Scores in each condition", caption, shown)
    if len(scores) == 1:
        return section

    lead = leading_figure(scores)
    names = [name for name in scores[INTACT] if name.startswith(lead.partition("/")[0])]
    section.exhibits.insert(0, _changes(scores, names))
    sentences = [
        f"With colour blanked, {lead.replace('/', ' ')} goes from "
        f"{scores[INTACT][lead].value.value:.3f} to {scores[NO_COLOUR][lead].value.words()}."
    ]
    if noise:
        section.exhibits.insert(1, _against_noise(scores, names, noise))
        sentences.append(_tolerance({n: scores[noisy(n)][lead].change for n in noise}, lead))
    section.findings.append(Finding("Accuracy" if labelled else "Agreement", sentences))
    return section


def _follows(what: str, side: str, measure: Measure) -> str:
    among = (
        counted(measure.total, "detection") if what == "class" else f"its {measure.total:,} objects"
    )
    said = f"The {what} follows the {side} for {measure.hits:,} of {among}"
    if "chance" not in measure.controls:
        return f"{said}, in too few images for a chance level."
    rate = measure.rate.words(".0%")
    than = "more" if measure.beats_chance else "not clearly more"
    return f"{said} ({rate}): {than} than chance ({measure.controls['chance'].value:.0%})."


def _tolerance(changes: Mapping[float, Interval], lead: str) -> str:
    figure = lead.replace("/", " ")
    if harmful := [level for level, change in changes.items() if change.sign < 0]:
        return (
            f"The least depth noise that clearly lowers {figure} is {min(harmful):g}, which "
            f"changes it by {changes[min(harmful)].words('+.3f')}."
        )
    return f"No depth noise up to {max(changes):g} clearly lowers {figure}."


def _changes(scores: Scores, names: Sequence[str]) -> Picture:
    altered = [condition for condition in scores if condition != INTACT]
    changes = {name: [scores[each][name].change for each in altered] for name in names}
    return Picture(
        "changes",
        "Changes from the intact images",
        "Each dot is a paired difference, and each bar its 95% interval. Grey means that these "
        "images cannot tell.",
        forest(
            [Series.of(name, each) for name, each in changes.items()],
            [condition.replace("_", " ") for condition in altered],
            [True] * len(altered),
            np.array([[each.sign != 0 for each in column] for column in changes.values()]),
        ),
    )


def _against_noise(scores: Scores, names: Sequence[str], noise: Sequence[float]) -> Picture:
    panels = {
        name: [
            Series.of("noisy depth", [scores[noisy(n)][name].value for n in noise], noise),
            Series("intact", [scores[INTACT][name].value.value] * len(noise), x=noise, dashed=True),
        ][::-1]
        for name in names
    }
    return Picture(
        "against_noise",
        "Scores against depth noise",
        "Each pixel's depth is multiplied by exp(noise x a standard normal), so 0.1 is an error of "
        "about 10%. The band is a 95% interval.",
        curves(panels, "depth noise", "", unit=True, ticks=noise),
    )


def _mean(values: np.ndarray, draws: Resampling) -> np.ndarray:
    """[1 + DRAWS], of the values [images] that are not NaN."""
    return resampled_ratio(np.nan_to_num(values), ~np.isnan(values), draws.weights)
