"""A detector and some images, to the probe's page and its figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rgbz.analysis.probe import sections
from rgbz.analysis.probe.accuracy import judge_depth, score_conditions
from rgbz.analysis.probe.features import OpenDetector
from rgbz.analysis.probe.pairing import Pairing
from rgbz.analysis.probe.pictures import examples
from rgbz.analysis.probe.swap import measure_swap
from rgbz.analysis.probe.trials import INTACT, SWAPPED, Trials, observe
from rgbz.console import counted
from rgbz.draw.page import Chapter, Finding, Page
from rgbz.metrics.figures import Figures
from rgbz.metrics.resampling import BY_IMAGE, Resampling
from rgbz.metrics.settings import MetricSettings
from rgbz.sample import Record

_ONE_MODEL = (
    "This is one model: another seed may differ. Whether depth helps is told by training with and "
    "without it."
)


@dataclass(frozen=True)
class Probe:
    """`figures` is flat: NAME, and NAME/low and NAME/high for its 95% interval."""

    page: Page
    figures: Figures
    verdict: Finding


def probe(
    detector: OpenDetector,
    records: Sequence[Record],
    noise: Sequence[float] = (),
    pictures: int = 0,
    seed: int = 0,
    notes: Sequence[str] = (),
) -> Probe:
    """Probe the records, whose labels may be empty. `notes` are caveats for the top of the page."""
    takes_depth = detector.preprocessing.channels == "rgbz"
    records, caveats = sorted(records, key=lambda record: record.name), list(notes)
    with_depth = [record for record in records if record.depth and takes_depth]
    if 0 < len(with_depth) < len(records):
        caveats.append(
            f"Left out for want of depth: {counted(len(records) - len(with_depth), 'image')}."
        )
    records = with_depth or [replace(record, depth=None) for record in records]
    labelled = any(name in detector.classes for r in records for name in r.instances.names)
    if not labelled:
        caveats.append(
            "These images have no labels of the model's classes, so its own detections stand in "
            "for the objects. Scores measure agreement with those, not accuracy."
        )
    noise = sorted(set(noise))
    pairing = Pairing.of(records, np.random.default_rng(seed)) if len(with_depth) > 1 else None
    trials = Trials(detector, records, labelled, noise, pairing, seed)

    checkpoint = detector.checkpoint
    least_iou = MetricSettings(**checkpoint.config.get("metrics", {})).iou_threshold
    tuned = (
        checkpoint.thresholds if labelled else dict.fromkeys(("box", "mask"), detector.threshold)
    )
    with TemporaryDirectory(prefix="rgbz-probe-") as scratch:
        seen = observe(trials, Path(scratch))
        classes = seen.records[0].instances.classes
        scores = score_conditions(seen, classes, pairing, tuned, least_iou)

    parts = {"Spectra": sections.spectra(seen), "Feature maps": sections.activation(seen)}
    if pairing is not None:
        swap = measure_swap(seen.records, seen.sure[INTACT], seen.sure[SWAPPED], pairing)
        parts["Depth swap"] = sections.swap(swap)
    if labelled or with_depth:
        parts["Accuracy" if labelled else "Agreement"] = sections.accuracy(scores, noise, labelled)
    for name, drawn in examples(trials, seen, pictures).items():
        parts[name].exhibits += drawn

    if not takes_depth:
        word, sentence = "takes no depth", "This model does not use depth: it sees colour alone."
    elif not with_depth:
        word, sentence = "cannot tell", "These images have no depth, so they say nothing about it."
    else:
        word, sentence = judge_depth(scores, labelled)
    verdict = Finding("Does it use its depth?", [sentence], [_ONE_MODEL] * bool(with_depth), word)

    draws = Resampling.of(records)
    caveats += [BY_IMAGE] * (draws.by_image and len(records) > 1)
    if pairing is not None and not draws.by_image and not pairing.circles.any():
        caveats.append(
            "With under four groups, all trade depth, so the swap's intervals are too narrow."
        )
    objects = sum(int((~record.instances.crowd).sum()) for record in seen.records)
    summary = (
        f"{checkpoint.architecture.resnet} on {detector.preprocessing.channels} at "
        f"{detector.preprocessing.size} px, probed on {counted(len(records), 'image')}"
        f"{'' if draws.by_image else ' in ' + counted(draws.groups, 'group')}, with "
        f"{counted(objects, 'object')}. Detections count from a score of "
        f"{detector.threshold:.2f}. Every interval is 95%."
    )
    findings = [finding for part in parts.values() for finding in part.findings] + [verdict]
    exhibits = {name: part.exhibits for name, part in parts.items()}
    figures = {
        name + suffix: value
        for part in parts.values()
        for name, each in part.figures.items()
        for suffix, value in (("", each.value), ("/low", each.low), ("/high", each.high))
    }
    return Probe(
        Page("rgbz probe", [Chapter(summary, findings, exhibits, caveats)]), figures, verdict
    )
