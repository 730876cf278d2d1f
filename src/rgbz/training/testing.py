"""Running a trained model over labelled images."""

from collections.abc import Sequence
from dataclasses import replace

from rgbz.console import progress
from rgbz.data.frames import load_frame
from rgbz.data.prefetch import prefetched
from rgbz.detector import Detector
from rgbz.metrics.settings import MetricSettings
from rgbz.sample import Instances, Record
from rgbz.training.scoring import Scored


def detect_on(detector: Detector, records: Sequence[Record], what: str) -> list[Instances]:
    """Every detection in each image. The labels are not even loaded."""
    bare = (replace(record, instances=Instances.of(())) for record in records)
    frames = prefetched(lambda record: load_frame(record, detector.preprocessing), bare)
    return list(progress(detector.detect(frames), what, len(records)))


def score(
    detector: Detector,
    records: Sequence[Record],
    classes: tuple[str, ...],
    settings: MetricSettings,
) -> Scored:
    """A model that takes depth is also run without it, wherever the images have any."""
    records = sorted(records, key=lambda record: record.name)
    found, blanked = detect_on(detector, records, "scoring"), None
    if detector.preprocessing.channels == "rgbz" and any(record.depth for record in records):
        flat = [replace(record, depth=None) for record in records]
        blanked = detect_on(detector, flat, "scoring without depth")
    return Scored(records, found, classes, settings, detector.checkpoint.thresholds, blanked)
