import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchmetrics.image.kid import poly_mmd

from rgbz.analysis.gap.clusters import clustering
from rgbz.analysis.gap.distances import distances, kid
from rgbz.analysis.gap.halves import MOST_PICTURES, halve, paired_halves
from rgbz.analysis.gap.wanted import nearest


def between(real, other, repeats=1, draws=15, seed=0):
    """Each row is a group of `repeats` nearly equal frames."""
    features = np.repeat(np.vstack([real, other]), repeats, axis=0)
    features += np.random.default_rng(seed).normal(0, 0.01, features.shape)
    rows = np.arange(len(features))
    ours, theirs = np.split(rows, [repeats * len(real)])
    return distances(features, rows // repeats, ours, [theirs], draws, seed)[1].figures


def holds(interval, value):
    return interval.low <= value <= interval.high


def test_kid_without_groups_is_torchmetrics():
    real, other = np.random.default_rng(0).normal([[[0]], [[0.5]]], size=(2, 30, 6))
    both = np.vstack([real, other])
    expected = poly_mmd(torch.tensor(real), torch.tensor(other)).item()
    assert kid(both, np.arange(60).reshape(2, 30)) == pytest.approx(expected)


@pytest.mark.parametrize("repeats", [1, 4])
def test_like_sets_show_no_gap_however_often_their_frames_repeat(repeats):
    trials = [
        between(*np.random.default_rng(seed).normal(size=(2, 40, 8)), repeats, seed=seed)
        for seed in range(20)
    ]
    assert sum(holds(each["KID"], 0) for each in trials) >= 19
    assert sum(holds(each["accuracy"], 0.5) for each in trials) >= 19
    assert np.mean([each["KID"].value for each in trials]) == pytest.approx(0, abs=0.05)
    assert np.mean([each["accuracy"].value for each in trials]) == pytest.approx(0.5, abs=0.03)


def test_intervals_hold_the_kid_of_a_known_shift():
    # In one dimension the kernel is 1 + 3xy + 3x²y² + x³y³, so KID weighs the gaps in the first
    # three moments by 3, 3 and 1. Those of U(0, 1) and U(-1, 0) differ by 1, 0 and 1/2.
    trials = [
        between(
            *np.random.default_rng(seed).uniform([[[0]], [[-1]]], [[[1]], [[0]]], (2, 40, 1)), 3
        )
        for seed in range(20)
    ]
    assert sum(holds(each["KID"], 3.25) for each in trials) >= 18
    assert all(0 < each["KID"].high - each["KID"].low < 3 for each in trials)


def test_accuracy_nears_the_best_possible_and_coverage_falls_as_sets_part():
    real, other = np.random.default_rng(0).normal(size=(2, 400, 2))
    like, shifted, far = (between(real, other + np.array([by, 0])) for by in (0, 2, 20))
    assert holds(shifted["accuracy"], 0.841)  # the normal distribution's share below 1
    assert shifted["accuracy"].low > 0.7
    assert holds(like["coverage"], 1 - 2**-3)
    assert like["coverage"].low > shifted["coverage"].high
    assert (far["coverage"].value, far["accuracy"].value) == (0, 1)


def test_renders_of_one_of_two_kinds_cover_half_of_the_real_set():
    real, other = np.random.default_rng(0).normal(size=(2, 200, 4))
    real[::2] += 30
    assert between(real, other)["coverage"].value == pytest.approx(0.5, abs=0.04)


def test_repeating_frames_does_not_narrow_an_interval():
    real, other = np.random.default_rng(0).normal([[[0]], [[1]]], size=(2, 40, 4))
    once, often = (between(real, other, repeats, draws=60)["KID"] for repeats in (1, 6))
    assert often.high - often.low == pytest.approx(once.high - once.low, rel=0.25)


def test_the_baseline_is_between_halves_and_too_few_groups_give_no_figure():
    features, rows = np.random.default_rng(0).normal(size=(80, 4)), np.arange(80)
    (baseline,) = distances(features, rows // 2, rows, [], 20)
    assert baseline.pictures == 40
    assert holds(baseline.figures["KID"], 0)
    assert distances(features, rows // 10, rows[:70], [], 20) == [None]


def test_a_small_source_is_not_flattered_beside_a_large_one_of_the_same_kind():
    features, rows = np.random.default_rng(0).normal(size=(900, 30)), np.arange(900)
    features[400:] += 0.25
    _, large, small = distances(features, rows, rows[:400], [rows[400:850], rows[850:]], 30)
    assert large.pictures == small.pictures == 25
    _, alone = distances(features, rows, rows[:400], [rows[400:850]], 30)
    ours, theirs, unmatched = (each.figures["accuracy"] for each in (large, small, alone))
    assert abs(ours.value - theirs.value) < unmatched.value - theirs.value
    assert large.figures["KID"] == alone.figures["KID"]


@given(st.lists(st.integers(0, 12), min_size=1, max_size=80), st.integers(0, 99))
def test_halves_share_no_group_and_miss_none(groups, seed):
    groups = np.array(groups)
    first, second = (set(groups[half]) for half in halve(groups, np.random.default_rng(seed)))
    assert not first & second
    assert first | second == set(groups)
    assert abs(len(first) - len(second)) <= 1


def test_a_draw_is_bounded_and_a_long_video_does_not_fill_it():
    groups = np.r_[np.zeros(50_000, int), np.arange(5_000)]
    for pair in paired_halves(groups, np.arange(len(groups)), None, 3, 0):
        assert pair.shape == (2, MOST_PICTURES)
        assert np.count_nonzero(groups[pair] == 0) <= 16


def test_a_space_clusters_by_what_places_its_points_and_not_by_shared_groups():
    rng = np.random.default_rng(0)
    colour, kind = np.repeat(rng.integers(3, size=(2, 120)), 3, axis=1)
    features = np.repeat(rng.normal(size=(120, 3)), 3, axis=0) + 20 * colour[:, None]
    rows = np.arange(360)
    labels = {"background": colour, "class": kind, "constant": np.zeros(360)}
    found = clustering(features, rows // 3, rows < 180, labels, 20)
    assert found["background"].value == pytest.approx(1)
    assert holds(found["class"], 0)
    assert "constant" not in found


def test_the_nearest_render_is_the_one_that_a_plain_search_finds(monkeypatch):
    monkeypatch.setattr("rgbz.analysis.gap.wanted._PAIRS_AT_ONCE", 100)
    these, those = np.random.default_rng(0).normal(size=(2, 40, 5))
    apart = np.linalg.norm(these[:, None] - those, axis=2)
    found, distances = nearest(these, those)
    assert found.tolist() == apart.argmin(axis=1).tolist()
    assert distances == pytest.approx(apart.min(axis=1))
