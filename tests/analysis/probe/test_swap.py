import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.analysis.probe.pairing import Pairing
from rgbz.analysis.probe.swap import measure_swap, stretched
from tests.metrics.scenes import CLASSES, SIZE, detections, objects, record, strip


@given(st.lists(st.none() | st.sampled_from("abcdefg"), min_size=2, max_size=30), st.integers(0, 9))
def test_depth_comes_from_another_scene_of_the_same_circle(groups, seed):
    records = [record(objects(), i, group=group) for i, group in enumerate(groups)]
    pairing = Pairing.of(records, np.random.default_rng(seed))
    one_scene = len(set(groups)) == 1
    for i, donor in enumerate(pairing.donors):
        assert donor != i
        assert one_scene or groups[i] is None or groups[donor] != groups[i]
        assert pairing.circles[donor] == pairing.circles[i]
        assert not {i, donor} & set(pairing.decoys[i])
    if not one_scene:
        scenes = {(group, c) for group, c in zip(groups, pairing.circles, strict=True) if group}
        assert len(scenes) == len(set(groups) - {None})


def test_a_worked_swap():
    """The first image's three detections: the depth's shape with the colour's class, a duplicate
    of that with the depth's class, and one that fits nothing. The second image has none."""
    records = [
        record(objects(("plane", strip(0, 20)), ("plane", strip(100, 120), "crowd")), "a"),
        record(objects(("kite", strip(10, 30)), ("plane", strip(60, 80))), "b"),
    ]
    intact = [detections(("plane", strip(0, 20), 1)), detections(("kite", strip(10, 30), 1))]
    first = [("plane", strip(9, 29), 1), ("kite", strip(10, 30), 1), ("eagle", strip(85, 90), 1)]
    pairing = Pairing.of(records, np.random.default_rng(0))

    swap = measure_swap(records, intact, [detections(*first), detections()], pairing)

    assert {name: (each.hits, each.total) for name, each in swap.measures.items()} == {
        "shape_follows_colour": (0, 3),
        "shape_follows_depth": (1, 3),
        "class_follows_colour": (1, 2),
        "class_follows_depth": (1, 2),
        "hybrid": (1, 2),
        "nothing_found": (1, 2),
    }


def simulated(rng, model, count=24):
    """Objects that crowd into a few places, as before a fixed camera, so that many coincide."""

    def anything():
        return CLASSES[rng.integers(3)], strip(x := 4 * rng.integers(4), x + 20)

    def found(row):
        return detections((*row, 1), masks=False)

    rows = [anything() for _ in range(count)]
    records = [record(objects(row, masks=False), i) for i, row in enumerate(rows)]
    pairing = Pairing.of(records, rng)
    after = {
        "confused": [anything() for _ in rows],
        "follows depth": [rows[donor] for donor in pairing.donors],
    }[model]
    return measure_swap(records, [*map(found, rows)], [*map(found, after)], pairing).measures


def test_a_model_that_the_swap_only_confuses_is_not_said_to_follow_depth():
    rng = np.random.default_rng(0)
    studies = [simulated(rng, "confused") for _ in range(20)]
    for name in ("shape_follows_depth", "class_follows_depth"):
        assert np.mean([each[name].rate.value for each in studies]) > 0.25
        assert sum(each[name].beats_chance for each in studies) <= 2


def test_a_model_that_follows_depth_beats_even_a_high_chance_level():
    measures = simulated(np.random.default_rng(0), "follows depth", 80)
    assert measures["shape_follows_depth"].controls["chance"].value > 0.25
    assert measures["shape_follows_depth"].beats_chance
    assert measures["class_follows_depth"].beats_chance
    assert not measures["shape_follows_colour"].beats_chance


def test_objects_stretch_with_their_depth_map():
    moved = stretched(objects(("kite", (20, 40, 60, 80))), SIZE, (SIZE[0] // 2, SIZE[1] * 3))
    assert moved.boxes[0] == pytest.approx([60, 20, 180, 40])
    assert moved.masks[0].box == pytest.approx(moved.boxes[0])
