from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.data.splits import subset, with_splits
from rgbz.sample import Instances, Record, Source

CLASSES = ("a", "b", "c")


def record(n, label=0, split=None, group=None):
    objects = Instances.of(CLASSES, [label], [[0, 0, 1, 1]])
    return Record(f"{n}.jpg", Path(f"{n}.jpg"), (9, 9), objects, split=split, group=group)


def splits(records):
    return {r.name: r.split for r in with_splits(Source("real", CLASSES, records)).records}


def test_a_set_without_splits_is_cut_70_15_15_within_each_class():
    records = [record(n, label=n < 20) for n in range(100)]
    made = splits(records)
    assert Counter(made.values()) == {"train": 70, "val": 15, "test": 15}
    assert Counter(made[r.name] for r in records[:20]) == {"train": 14, "val": 3, "test": 3}


@given(st.lists(st.integers(0, 11), min_size=3, max_size=60).filter(lambda g: len(set(g)) > 2))
def test_groups_stay_whole_no_split_is_empty_and_order_is_nothing(groups):
    records = [record(n, n % 3, group=str(group)) for n, group in enumerate(groups)]
    made = splits(records)
    assert len({(r.group, made[r.name]) for r in records}) == len(set(groups))
    assert set(made.values()) == {"train", "val", "test"}
    assert splits(records[::-1]) == made


@pytest.mark.parametrize(("own", "made"), [("val", "test"), ("test", "val")])
def test_a_missing_split_comes_from_training_and_the_sets_own_is_kept(own, made):
    records = [record(n, split="train" if n < 40 else own) for n in range(50)]
    placed = list(splits(records).values())
    assert placed[40:] == [own] * 10
    assert Counter(placed[:40]) == {"train": 34, made: 6}


def test_a_lone_validation_set_is_split_afresh():
    made = splits([record(n, split="val") for n in range(20)])
    assert Counter(made.values()) == {"train": 14, "val": 3, "test": 3}


def test_the_only_image_of_a_class_is_trained_on():
    assert splits([record(n, label=2 * (n == 0)) for n in range(40)])["0.jpg"] == "train"


def test_subsets_are_nested_and_hold_the_classes_in_proportion():
    records = [record(n, label=(n >= 60) + (n >= 90)) for n in range(100)]
    small, large = subset(records, 10), subset(records, 50)
    assert set(small) < set(large)
    assert Counter(r.instances.names[0] for r in large) == {"a": 30, "b": 15, "c": 5}
    assert {r.instances.names[0] for r in subset(records, 3)} == set(CLASSES)


@pytest.mark.parametrize("long", "abcdef")
def test_one_long_video_among_short_ones_is_trained_on(long):
    videos = [name for name in "abcdef" for _ in range(400 if name == long else 40)]
    made = splits([record(n, group=video) for n, video in enumerate(videos)])
    assert Counter(made.values()) == {"train": 400, "test": 120, "val": 80}
