from pathlib import Path

import numpy as np
import pytest

from rgbz.detector import Detector
from rgbz.errors import UserError
from rgbz.metrics.settings import MetricSettings
from rgbz.sample import Instances, Record
from rgbz.training import tuning
from tests.export.checkpoints import checkpoint, scene


@pytest.fixture(scope="module")
def detector():
    return Detector(checkpoint("rgb"), precision="32")


def test_suppressing_afterwards_gives_what_the_model_itself_would(detector):
    def found(**recipe):
        changed = tuning._with_recipe(detector.checkpoint, **recipe)
        changed.architecture = changed.architecture.model_copy(update={"masked": ()})
        return Detector(changed, precision="32").predict(scene(50, 90)[0], threshold=0)

    every, counts = found(nms_threshold=1.0, detections=10_000), set()
    for iou in (0.1, 0.4):
        ours, own = tuning.suppressed(every, iou), found(nms_threshold=iou, detections=10_000)
        np.testing.assert_allclose(ours.boxes, own.boxes)
        counts.add(len(own))
    assert len({*counts, len(every)}) == 3


def tuned_on(detector, monkeypatch, truths, classes=None):
    """Two boxes that overlap with an IoU of 6 / 11, and a weak one apart."""
    boxes = [[0, 0, 85, 10], [25, 0, 110, 10], [200, 0, 210, 10]]
    found = Instances.of(detector.classes, [0, 0, 0], boxes, scores=[0.9, 0.8, 0.2])
    truth = Instances.of(classes or detector.classes, [0] * len(truths), [boxes[n] for n in truths])
    monkeypatch.setattr(tuning, "detect_on", lambda *_: [found])
    records = [Record("a", Path("a"), (10, 300), truth)]
    return tuning.tune(detector, records, truth.classes, MetricSettings())[0]


@pytest.mark.parametrize(("truths", "nms", "score"), [([0, 1], 0.6, 0.5), ([0, 2], 0.5, 0.1)])
def test_nms_is_loosened_only_for_objects_that_overlap(detector, monkeypatch, truths, nms, score):
    start = Detector(tuning._with_recipe(detector.checkpoint, nms_threshold=0.5))
    tuned = tuned_on(start, monkeypatch, truths)
    assert (tuned.architecture.recipe.nms_threshold, tuned.threshold) == pytest.approx((nms, score))


def test_data_of_other_classes_is_not_tuned_on(detector, monkeypatch):
    with pytest.raises(UserError, match="nothing to tune on"):
        tuned_on(detector, monkeypatch, [0], classes=("cat",))
