from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.summary import best_thresholds, confusion, summarise
from tests.metrics.scenes import CLASSES, detections, objects, random_split, record, strip

SETTINGS = MetricSettings()


def score(truth, found, settings=SETTINGS, **options):
    return summarise([record(truth)], [found], CLASSES, settings, **options)


def dales_planes():
    truth = objects(*[("plane", strip(12 * i, 12 * i + 10)) for i in range(10)])
    wrong = [("plane", (0, 50, 10, 60), 0.9)] * 3
    return truth, detections(("plane", strip(0, 10), 0.9), *wrong)


def test_plane_f1_matches_dales_worked_example():
    figures = score(*dales_planes())
    for kind in ("box", "mask"):
        assert figures[f"{kind}/precision/plane"] == 1 / 4
        assert figures[f"{kind}/recall/plane"] == 1 / 10
        assert figures[f"{kind}/F1/plane"] == figures[f"{kind}/F1"] == pytest.approx(1 / 7)


def test_f_beta_squares_beta():
    figures = score(*dales_planes(), MetricSettings(beta=2))
    assert figures["box/F_beta"] == pytest.approx(5 * 0.25 * 0.1 / (4 * 0.25 + 0.1))


def test_pairs_come_from_an_assignment_where_a_greedy_pass_finds_one():
    truth = objects(("plane", strip(4, 14)), ("plane", strip(8, 18)))
    found = detections(("plane", strip(5, 15), 0.99), ("plane", strip(1, 11), 0.9))
    figures = score(truth, found)
    assert figures["box/F1"] == 1
    assert figures["box/FDA"] == pytest.approx(7 / 13)


def test_both_thresholds_are_inclusive():
    figures = score(objects(("plane", strip(0, 10))), detections(("plane", strip(0, 3), 0.8)))
    assert figures["box/F1"] == figures["mask/F1"] == 1


def test_f1_is_the_mean_over_classes_that_have_truths():
    truth = objects(("plane", strip(0, 10)), ("eagle", strip(20, 30)))
    figures = score(truth, detections(("plane", strip(0, 10), 0.9), ("kite", strip(20, 30), 0.9)))
    assert [figures[f"box/F1/{name}"] for name in CLASSES] == [1, 0, None]
    assert figures["box/F1"] == 0.5
    assert figures["box/precision/eagle"] is None


@pytest.mark.parametrize("crowd_has_mask", [True, False])
def test_only_unpaired_detections_half_inside_their_own_classs_crowd_are_dropped(crowd_has_mask):
    truth = objects(("plane", strip(0, 10)), ("plane", strip(0, 50), "crowd"))
    if not crowd_has_mask:
        truth = replace(truth, masks=(truth.masks[0], None))
    found = detections(
        ("plane", strip(0, 10), 0.9),
        ("plane", strip(45, 55), 0.9),
        ("plane", strip(46, 56), 0.9),
        ("eagle", strip(20, 30), 0.9),
    )
    figures = score(truth, found)
    for kind in ("box", "mask"):
        assert figures[f"{kind}/precision/plane"] == 1 / 2
        assert figures[f"{kind}/FDA"] == 1 / ((1 + 3) / 2)


def test_sfda_weighs_sequences_equally_and_skips_images_with_nothing():
    plane, hit = objects(("plane", strip(0, 10))), detections(("plane", strip(0, 10), 0.9))
    images = [
        (record(plane, "1", group="long"), hit),
        (record(plane, "2", group="long"), hit),
        (record(objects(), "3", group="long"), hit),
        (record(plane, "4", group="short"), detections(("plane", strip(0, 5), 0.9))),
        (record(objects(), "5", group="blank"), detections()),
    ]
    figures = summarise(*zip(*images, strict=True), CLASSES, SETTINGS)
    assert figures["box/FDA"] == pytest.approx((1 + 1 + 0 + 0.5) / 4)
    assert figures["box/SFDA"] == pytest.approx((2 / 3 + 0.5) / 2)


def test_masks_are_scored_on_images_whose_truths_all_have_one():
    plane, hit = ("plane", strip(0, 10)), detections(("plane", strip(0, 10), 0.9))
    partly = objects(plane, ("plane", strip(20, 30)))
    partly = replace(partly, masks=(partly.masks[0], None))
    records = [record(objects(plane), "whole"), record(partly, "part"), record(objects(), "empty")]
    figures = summarise(records, [hit] * 3, CLASSES, SETTINGS)
    assert (figures["mask/precision"], figures["mask/recall"]) == (1 / 2, 1)
    assert (figures["box/precision"], figures["box/recall"]) == (2 / 3, 2 / 3)


@pytest.mark.parametrize("truth_has_masks", [True, False])
def test_mask_figures_are_null_when_either_side_has_only_boxes(truth_has_masks):
    truth = objects(("plane", strip(0, 10)), masks=truth_has_masks)
    hit = detections(("plane", strip(0, 10), 0.9), masks=not truth_has_masks)
    figures = summarise([record(truth), record(objects(), "empty")], [hit] * 2, CLASSES, SETTINGS)
    assert {value for name, value in figures.items() if name.startswith("mask/")} == {None}
    assert figures["box/recall"] == 1


def test_a_class_that_predicts_no_masks_misses_its_mask_truths():
    truth = objects(("plane", strip(0, 10)), ("eagle", strip(20, 30)))
    found = detections(("plane", strip(0, 10), 0.9), ("eagle", strip(20, 30), 0.9))
    figures = score(truth, replace(found, masks=(found.masks[0], None)))
    assert (figures["box/AP"], figures["mask/AP"]) == pytest.approx((1, 0.5))


def test_finding_nothing_scores_zero_and_no_images_score_null():
    figures = score(objects(("plane", strip(0, 10))), detections())
    assert [figures[f"mask/{name}"] for name in ("AP", "F1", "FDA", "F1_AP_AR")] == [0] * 4
    assert figures["box/APl"] is None
    assert summarise([], [], CLASSES, SETTINGS) == dict.fromkeys(figures)


def test_classes_are_joined_by_name():
    theirs = ("person", "eagle", "plane")
    found = detections(("plane", strip(0, 10), 0.9), ("person", strip(20, 30), 0.9), classes=theirs)
    figures = score(objects(("plane", strip(0, 10))), found)
    assert figures["box/F1/plane"] == figures["box/FDA"] == 1


def test_f1_tuned_uses_the_given_threshold_and_is_null_without_one():
    truth, found = objects(("plane", strip(0, 10))), detections(("plane", strip(0, 10), 0.4))
    figures = score(truth, found, tuned={"box": 0.3, "mask": None})
    assert (figures["box/F1"], figures["box/F1_tuned"], figures["mask/F1_tuned"]) == (0, 1, None)


def brute_force_fda(truth, found):
    truths = [(n, m.array()) for n, m in zip(truth.names, truth.masks, strict=True)]
    guesses = [(n, m.array()) for n, m in zip(found.names, found.masks, strict=True)]
    iou = np.zeros((max(len(truths), len(guesses)),) * 2)
    for i, (name, a) in enumerate(truths):
        for j, (guess, b) in enumerate(guesses):
            iou[i, j] = (name == guess) * (a & b).sum() / (a | b).sum()
    iou[iou < 0.1] = 0
    best = max(iou[np.arange(len(iou)), list(p)].sum() for p in permutations(range(len(iou))))
    return best / ((len(truths) + len(guesses)) / 2)


@given(st.integers(0, 10_000))
def test_the_assignment_has_the_largest_summed_iou_of_all(seed):
    (image,), (found,) = random_split(seed, images=1, most=6)
    truth = image.instances[~image.instances.crowd]
    truth, found = (replace(each, labels=each.labels // 2) for each in (truth, found[:6]))
    expected = pytest.approx(brute_force_fda(truth, found)) if len(truth) else None
    settings = MetricSettings(score_threshold=0, iou_threshold=0.1)
    assert score(truth, found, settings)["mask/FDA"] == expected


@given(st.integers(0, 10_000))
def test_no_threshold_beats_the_best_one(seed):
    records, found = random_split(seed, images=3)

    def f1(thresholds):
        figures = summarise(records, found, CLASSES, SETTINGS, thresholds)
        return np.array([figures["box/F1_tuned"] or 0, figures["mask/F1_tuned"] or 0])

    scores = {1.0, *np.concatenate([each.scores for each in found])}
    tried = [f1({"box": least, "mask": least}) for least in scores]
    assert f1(best_thresholds(records, found, CLASSES, SETTINGS)) == pytest.approx(np.max(tried, 0))


def test_the_best_threshold_lies_midway_between_right_and_wrong():
    truth = [record(objects(("plane", strip(0, 10)), masks=False))]
    found = detections(("plane", strip(0, 10), 0.9), ("plane", strip(20, 30), 0.3))
    assert best_thresholds(truth, [found], CLASSES, SETTINGS) == {"box": 0.6, "mask": None}
    assert best_thresholds(truth, [found[1]], CLASSES, SETTINGS)["box"] == 0.8


def test_confusion_counts_each_object_once_under_the_detectors_own_names():
    truth = objects(("plane", strip(0, 10)), ("eagle", strip(20, 30)), ("eagle", strip(40, 50)))
    found = detections(
        ("plane", strip(0, 10), 0.9),
        ("bird", strip(0, 9), 0.9),
        ("bird", strip(20, 30), 0.9),
        ("car", strip(40, 50), 0.5),
        classes=("car", "bird", "plane"),
    )
    assert confusion([record(truth)], [found], CLASSES, SETTINGS) == [
        {"true class": "plane", "plane": 1, "bird": 0, "no detection": 0},
        {"true class": "eagle", "plane": 0, "bird": 1, "no detection": 1},
        {"true class": "kite", "plane": 0, "bird": 0, "no detection": 0},
        {"true class": "background", "plane": 0, "bird": 1, "no detection": 0},
    ]


def test_a_class_called_background_keeps_its_own_row():
    classes = ("background",)
    truth = objects(("background", strip(0, 10)), classes=classes)
    rows = confusion([record(truth)], [detections(classes=classes)], classes, SETTINGS)
    assert [(row["true class"], row["no detection"]) for row in rows] == [
        ("background (class)", 1),
        ("background", 0),
    ]
