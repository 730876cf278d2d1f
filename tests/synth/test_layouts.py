from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbz.sample import Instances, Record
from rgbz.synth.layouts import Layout, Wanted, draw_layouts, image_size, layouts_of, with_extras

LIKE = (Layout(2.0, (Wanted("eagle", 0.03),) * 6), Layout(0.5, (Wanted("plane", 0.5),)))


def test_a_layout_holds_relative_sizes_without_crowds_or_other_classes():
    boxes = [(0, 0, 20, 50), (0, 0, 90, 90), (0, 0, 30, 30)]
    things = Instances.of(["kite", "dog"], [0, 0, 1], boxes, crowd=[False, True, False])
    record = Record("a", Path("a"), (100, 200), things)
    assert layouts_of([record], ["kite"]) == (Layout(2.0, (Wanted("kite", 0.25),)),)


def test_each_class_takes_the_sizes_counts_and_shapes_of_its_own_photos():
    layouts = draw_layouts(200, "eagle", ["eagle", "plane"], LIKE, np.random.default_rng(0))
    assert {(layout.aspect, len(layout.objects)) for layout in layouts} == {(2.0, 6)}
    assert 0.027 < np.median([o.size for layout in layouts for o in layout.objects]) < 0.033


def test_a_class_that_no_photo_shows_borrows_the_others_layouts():
    layouts = draw_layouts(40, "kite", ["kite"], LIKE, np.random.default_rng(0))
    assert {o.name for layout in layouts for o in layout.objects} == {"kite"}
    assert {len(layout.objects) for layout in layouts} == {1, 6}


@given(st.integers(0, 1000))
def test_without_photos_there_are_one_to_three_large_objects(seed):
    for layout in draw_layouts(5, "kite", ["kite", "plane"], (), np.random.default_rng(seed)):
        assert 1 <= len(layout.objects) <= 3
        assert all(0.2 <= o.size <= 0.6 for o in layout.objects)


def test_extras_join_a_layout_at_their_own_classs_size_but_never_as_close_ups():
    rng, classes = np.random.default_rng(0), ["eagle", "plane"]
    layouts = [with_extras(LIKE[1], 3, classes, LIKE, rng) for _ in range(300)]
    assert {layout.objects[0] for layout in layouts} == {Wanted("plane", 0.5)}
    extras = [wanted for layout in layouts for wanted in layout.objects[1:]]
    assert 2.7 < len(extras) / 300 < 3.3
    assert 0.027 < np.median([size for name, size in extras if name == "eagle"]) < 0.033
    assert 0.4 < max(size for _, size in extras) <= 0.45


def test_image_size_keeps_the_longest_side():
    assert [image_size(a, 320) for a in (16 / 9, 0.75, 100)] == [(180, 320), (320, 240), (16, 320)]
