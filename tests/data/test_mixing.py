import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.data.mixing import draw_order, repeats, resolve_shares, source_order
from rgbz.errors import UserError
from tests.data.test_splits import record


def once(**sizes):
    return {name: np.ones(size) for name, size in sizes.items()}


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=7))
def test_every_prefix_is_within_one_sample_of_every_share(weights):
    shares = np.array(weights) / sum(weights)
    order = source_order(shares.tolist(), 400)
    counts = (order[:, None] == np.arange(len(shares))).cumsum(0)
    assert np.abs(counts - np.arange(1, 401)[:, None] * shares).max() < 1


def test_half_and_half_puts_one_of_each_in_every_batch_of_two():
    assert np.sort(source_order([0.5, 0.5], 100).reshape(50, 2)).tolist() == [[0, 1]] * 50


def test_a_small_source_keeps_its_share_beside_a_large_one():
    places = draw_order(once(real=2000, rig=50000), source_order([0.25, 0.75], 16000), seed=0)
    assert np.bincount(places[places < 2000]).tolist() == [2] * 2000
    assert len(set(places[places >= 2000])) == 12000


def test_arms_meet_the_real_photos_in_the_same_order_and_seeds_do_not():
    alone = draw_order(once(real=30), source_order([1], 50), seed=3)
    mixed = draw_order(once(real=30, rig=9), source_order([0.5, 0.5], 100), seed=3)
    assert mixed[mixed < 30].tolist() == alone.tolist()
    assert draw_order(once(real=30), source_order([1], 50), seed=4).tolist() != alone.tolist()


def test_sources_without_a_share_split_the_rest_by_weight():
    shares = resolve_shares(
        {"real": 0.25, "rig": None, "world": None}, {"real": 1, "rig": 2, "world": 1}
    )
    assert shares == {"real": 0.25, "rig": 0.5, "world": 0.25}


@pytest.mark.parametrize(("rig", "total"), [(0.7, "1.2"), (0.3, "0.8")])
def test_shares_that_cannot_make_a_whole_are_refused(rig, total):
    with pytest.raises(UserError, match=f"add up to {total}, not 1"):
        resolve_shares({"real": 0.5, "rig": rig}, {"real": 1, "rig": 1})


def test_rare_classes_are_repeated_but_no_more_than_four_times():
    records = [record(n, label=(n >= 18) + (n >= 26)) for n in range(27)]
    assert repeats(records, 0.5)[[0, 18, 26]].tolist() == [1, 1.5, 4]
    assert repeats(records, 0).tolist() == [1] * 27
    drawn = draw_order({"real": repeats(records, 0.5)}, source_order([1], 3400), seed=0)
    assert np.bincount(drawn)[[0, 18, 26]] == pytest.approx([100, 150, 400], rel=0.06)
