from hypothesis import given
from hypothesis import strategies as st

from rgbz.metrics.diagnosis import ERRORS, diagnose
from rgbz.metrics.matching import tally
from rgbz.metrics.shapes import Shapes
from tests.metrics.scenes import CLASSES, detections, objects, random_split, record, strip


def test_each_mistake_is_counted_once_under_its_kind():
    truth = objects(*[("plane", strip(x, x + 10)) for x in (0, 30, 60, 90)])
    found = detections(
        ("plane", strip(0, 10), 0.9),
        ("plane", strip(1, 11), 0.9),
        ("eagle", strip(30, 40), 0.9),
        ("plane", strip(67, 77), 0.9),
        ("plane", strip(90, 100), 0.1),
        ("plane", strip(150, 160), 0.9),
    )
    diagnosis = diagnose(Shapes.of("box", [record(truth)], [found], CLASSES), 0.5, 0.3)
    assert diagnosis.errors.tolist() == [[1] * len(ERRORS)]


def test_recall_is_split_at_16_32_and_96_pixels():
    rows = [
        ("plane", (x, 0, x + side, side)) for x, side in ((0, 15), (20, 16), (40, 31), (99, 96))
    ]
    found = detections((*rows[1], 0.9), (*rows[3], 0.9))
    diagnosis = diagnose(Shapes.of("mask", [record(objects(*rows))], [found], CLASSES), 0.5, 0.3)
    assert diagnosis.truths.tolist() == [1, 2, 0, 1]
    assert diagnosis.recalled.tolist() == [0, 1, 0, 1]


@given(st.integers(0, 10_000))
def test_the_errors_add_up_to_f1s_false_alarms(seed):
    shapes = Shapes.of("box", *random_split(seed), CLASSES)
    diagnosis, counts = diagnose(shapes, 0.3, 0.3), tally(shapes, 0.3, 0.3)
    assert diagnosis.errors[:, 1:].sum() == (counts.detections - counts.pairs).sum()
    assert diagnosis.errors[:, 0].sum() <= (counts.truths - counts.pairs).sum()
    assert diagnosis.recalled.sum() == counts.pairs.sum()
