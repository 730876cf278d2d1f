"""How much of what a detector needs survives the VAE (Dale 2020, figure 4.3b)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from rgbz.analysis.gap.fitting import Fitted
from rgbz.analysis.gap.halves import LEAST_GROUPS, halve, over_halves
from rgbz.analysis.gap.settings import GapSettings
from rgbz.analysis.gap.views import Pictures, group_numbers
from rgbz.console import progress
from rgbz.data.frames import Frame, fitted
from rgbz.detector import Detector
from rgbz.errors import UserError
from rgbz.formats.classes import class_key
from rgbz.metrics.f1 import f_score
from rgbz.metrics.figures import defined_mean
from rgbz.metrics.intervals import Interval
from rgbz.metrics.matching import tally
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.shapes import Shapes
from rgbz.sample import Instances, Record, Sample
from rgbz.training.testing import detect_on

STAGES = ("originals", "inputs", "reconstructions")
_MOST_IMAGES = 80


@dataclass(frozen=True)
class Survival:
    """Box F1 on some images of one domain, by stage and then by class, with None for the mean."""

    domain: str
    images: int
    f1: dict[str, dict[str | None, Interval]]


def survivals(
    detector: Detector, names: tuple[str, ...], vae: Fitted, scenes: Pictures, settings: GapSettings
) -> Iterator[Survival]:
    """On scenes that the VAE was not trained on, with `names` for the detector's classes.

    Depth is withheld throughout, since the VAE reconstructs none.
    """
    rng = np.random.default_rng(settings.seed)
    for domain, side in ((str(scenes.sources[0]), scenes.real), ("rendered", ~scenes.real)):
        rows = rng.permutation(np.flatnonzero(side & vae.unseen(scenes)))[:_MOST_IMAGES]
        if not len(rows):
            continue
        records = [replace(scenes.items[i].record, depth=None) for i in rows]
        found = [detect_on(detector, records, "Detecting")]
        for pixels in (scenes.pixels[rows], vae.draw(vae.encode(scenes.pixels[rows]))):
            frames = map(_frame, pixels, records, [detector.preprocessing.size] * len(rows))
            found.append(list(progress(detector.detect(frames), "Detecting", len(rows))))
        f1 = {
            stage: _f1(records, [replace(f, classes=names) for f in each], detector, settings)
            for stage, each in zip(STAGES, found, strict=True)
        }
        yield Survival(domain, len(rows), f1)


def class_names(
    detector: Detector, classes: Sequence[str], rename: Mapping[str, str] | None
) -> tuple[str, ...]:
    """The detector's classes as the data calls them. It may have learnt them before `rename`."""
    known = {class_key(name): name for name in classes}
    renamed = {
        class_key(old): known.get(class_key(new), new) for old, new in (rename or {}).items()
    }
    names = tuple((renamed | known).get(class_key(name), name) for name in detector.classes)
    if not set(names) & set(classes):
        raise UserError(
            f"The checkpoint knows {', '.join(detector.classes)}, and the data has "
            f"{', '.join(classes)}. Give a checkpoint that was trained on these classes."
        )
    return names


def _frame(pixels: np.ndarray, record: Record, side: int) -> Frame:
    """A square picture, stretched back to its image's shape."""
    restored = Image.fromarray(pixels).resize(fitted(record.size, side)[::-1])
    frame = Frame.of(Sample(np.asarray(restored), None, Instances.of(())), side)
    return replace(frame, original=record.size)


def _f1(
    records: Sequence[Record], found: Sequence[Instances], detector: Detector, settings: GapSettings
) -> dict[str | None, Interval]:
    shapes = Shapes.of("box", records, found, records[0].instances.classes)
    counted = tally(shapes, detector.threshold, MetricSettings().iou_threshold)
    groups, rng = group_numbers(shapes.records), np.random.default_rng(settings.seed)

    def scores(rows: np.ndarray | slice) -> np.ndarray:
        counts = counted.pairs, counted.detections, counted.truths
        each = f_score(*(count[rows].sum(axis=0) for count in counts))
        return np.r_[defined_mean(each), each]

    draws = np.array([scores(halve(groups, rng)[0]) for _ in range(settings.draws)])
    present = np.c_[counted.truths.sum(axis=1), counted.truths] > 0
    f1 = {}
    for name, value, drawn, holds in zip(
        (None, *shapes.classes), scores(slice(None)).tolist(), draws.T, present.T, strict=True
    ):
        if count := len(np.unique(groups[holds])):
            spread = over_halves(drawn, count, value) if count >= LEAST_GROUPS else None
            f1[name] = (spread or Interval(value, None, None)).clipped()
    return f1
