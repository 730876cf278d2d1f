from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from rgbz.metrics.coco import rankings
from rgbz.metrics.intervals import Interval, interval
from rgbz.metrics.matching import tally
from rgbz.metrics.resampling import Resampling, resampled_ap, resampled_f1
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.shapes import Shapes
from rgbz.metrics.summary import summarise
from tests.metrics.scenes import CLASSES, objects, random_split, record
from tests.study.simulation import World, outcomes


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from(["box", "mask"]))
def test_a_draw_scores_as_the_test_set_with_those_images_repeated(seed, kind):
    records, found = random_split(seed, images=8)
    rng = np.random.default_rng(seed)
    found = [replace(each, scores=rng.random(len(each))) for each in found]
    shapes = Shapes.of(kind, records, found, CLASSES)
    assume(shapes.records)
    weights = Resampling.of(shapes.records).weights[:, :3]
    ap = resampled_ap(rankings(shapes), weights)
    f1 = resampled_f1(tally(shapes, 0.4, 0.3), weights)

    for draw, times in enumerate(weights.T.astype(int)):
        chosen = np.repeat(np.arange(8), times)
        repeated = [records[i] for i in chosen], [found[i] for i in chosen]
        figures = summarise(*repeated, CLASSES, MetricSettings(), {kind: 0.4})
        expected = np.array([figures[f"{kind}/{n}"] for n in ("AP50", "AP", "F1_tuned")], float)
        ours = [ap[0, draw], ap[:, draw].mean(), f1[draw]]
        assert ours == pytest.approx(expected, nan_ok=True)


def test_a_groups_images_are_drawn_together_whatever_their_order():
    records = [record(objects(), i, group=group) for i, group in enumerate("aaabbc")]
    draws = Resampling.of(records)
    assert (draws.weights[0] == draws.weights[2]).all()
    assert (draws.weights[[0, 3, 5], 1:].sum(axis=0) == 3).all()
    assert (draws.groups, draws.effective, draws.by_image) == (3, 36 / 14, False)
    assert (Resampling.of(records[::-1]).weights == draws.weights[::-1]).all()


@pytest.mark.parametrize("group", [None, "the only one"])
def test_single_images_are_drawn_when_there_are_no_groups_to_draw(group):
    draws = Resampling.of([record(objects(), i, group=group) for i in range(5)])
    assert (draws.groups, draws.by_image) == (5, True)


def test_with_no_test_noise_it_is_students_interval_over_seeds():
    differences = [0.02, 0.05, 0.04]
    found = interval(np.tile(np.array(differences)[:, None], 50), groups=30)
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_with_seeds_that_agree_it_is_students_interval_over_groups():
    each = np.random.default_rng(0).normal(size=12)
    weights = Resampling.of([record(objects(), f"{i:02}") for i in range(12)]).weights
    found = interval(np.tile(each @ weights / 12, (3, 1)), groups=12)
    low, high = stats.ttest_1samp(each, 0).confidence_interval()
    assert found.high - found.low == pytest.approx(high - low, rel=0.07)


def test_one_test_image_gives_no_interval():
    assert interval(np.full((3, 10), 0.5), groups=1) == Interval(0.5, None, None)


def test_with_three_seeds_it_finds_no_effect_where_there_is_none():
    _, claims, _ = outcomes(World(by_seed=0.3), trials=150)
    assert (claims <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 150)).all()


def test_with_three_seeds_it_covers_a_real_effect_and_mostly_finds_it():
    covers, claims, _ = outcomes(World(effect=1, by_seed=0.05), trials=100)
    assert (covers >= 0.95 - 2 * np.sqrt(0.05 * 0.95 / 100)).all()
    assert (claims > 0.6).all()
