import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.draw.overlay import class_colour, colour_depth, overlay
from rgbz.draw.sheets import comparison, contact_sheet, grid
from rgbz.masks import Mask
from rgbz.sample import Instances, Sample
from tests.metrics.scenes import SIZE, detections, objects

BLACK = np.zeros((*SIZE, 3), np.uint8)
BOX = (50, 60, 150, 140)


def has(picture, colour):
    return (picture == colour).all(axis=-1).any()


def test_a_mask_is_tinted_in_its_classs_colour_and_the_photo_is_untouched():
    drawn = overlay(BLACK, objects(("eagle", BOX)))
    assert drawn[100, 100] == pytest.approx(0.4 * np.array(class_colour(1)), abs=1)
    assert tuple(drawn[100, 50]) == tuple(drawn[100, 149]) == class_colour(1)
    assert not drawn[100, 150:].any()
    assert not BLACK.any()


def test_a_box_without_a_mask_is_hollow_and_a_crowd_is_hatched():
    assert not overlay(BLACK, objects(("eagle", BOX), masks=False))[70:130, 60:140].any()
    for masks in (True, False):
        inside = overlay(BLACK, objects(("eagle", BOX, "crowd"), masks=masks))[70:130, 60:140]
        assert inside.any(axis=-1).mean() == pytest.approx(1 / 3, abs=0.03)


def test_eighty_classes_have_eighty_colours():
    assert len({class_colour(label) for label in range(80)}) == 80


def test_names_that_differ_only_outside_ascii_are_drawn_differently():
    drawn = [overlay(BLACK, objects((name, BOX), classes=(name,))) for name in ("орёл", "осёл")]
    assert (drawn[0] != drawn[1]).any()


@given(
    st.tuples(st.integers(1, 50), st.integers(1, 50)),
    st.lists(st.lists(st.floats(-20, 70), min_size=4, max_size=4), max_size=3),
    st.sampled_from([None, 7, 90]),
)
def test_any_box_can_be_drawn_on_any_picture(size, boxes, longest):
    masks = [Mask.from_crop(np.ones((9, 9), bool), int(b[0]), int(b[1]), size) for b in boxes]
    found = Instances.of(["a\nb"], [0] * len(boxes), boxes, masks, scores=[0.5] * len(boxes))
    drawn = overlay(np.zeros((*size, 3), np.uint8), found, longest)
    assert max(drawn.shape[:2]) == (longest or max(size))
    assert drawn.any() == bool(boxes)


def test_memory_does_not_grow_with_the_number_of_masks():
    size = (1500, 2000)
    masks = [Mask.from_crop(np.ones((90, 90), bool), 19 * i, 14 * i, size) for i in range(100)]
    photo = np.zeros((*size, 3), np.uint8)
    tracemalloc.start()
    overlay(photo, Instances.of(["bird"], [0] * 100, masks=masks))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * photo.nbytes


def test_missing_depth_is_grey_and_an_outlier_does_not_flatten_the_rest():
    depth = np.tile(np.linspace(1, 2, 100, dtype=np.float32), (20, 1))
    depth[0, :4] = 0, np.nan, np.inf, 60_000
    picture = colour_depth(depth).astype(int)
    assert (np.ptp(picture, axis=-1) == 0).sum() == 3
    assert picture[5, 0].sum() > picture[5, 50].sum() > picture[5, 99].sum()
    assert not np.ptp(colour_depth(np.zeros((8, 8), np.float32)), axis=-1).any()


def test_a_tiny_object_in_a_large_photo_shows_on_a_sheet_with_a_legible_name():
    size = (1500, 2000)
    truth = Instances.of(["bird"], [0], masks=[Mask.from_crop(np.ones((2, 2)), 900, 700, size)])
    sheet = contact_sheet([Sample(np.zeros((*size, 3), np.uint8), None, truth)])
    assert max(sheet.shape) < 400
    assert (sheet == class_colour(0)).all(axis=-1).any(axis=1).sum() >= 14


def test_depth_gets_a_panel_of_its_own():
    plain, deep = (Sample(BLACK, depth, objects()) for depth in (None, np.ones(SIZE, np.float32)))
    assert contact_sheet([deep]).shape[1] - contact_sheet([plain]).shape[1] == 322


def test_a_name_has_one_colour_in_truth_and_prediction():
    found = detections(("eagle", BOX, 0.9), classes=("eagle", "car"))
    prediction = comparison(Sample(BLACK, None, objects(("eagle", BOX))), found)[:, 322:]
    assert has(prediction, class_colour(1))
    assert not has(prediction, class_colour(0))


def test_a_grid_keeps_tiles_of_all_sizes_whole():
    tiles = [np.full((10 * i, 70 - 9 * i, 3), (i, 0, 0), np.uint8) for i in range(1, 8)]
    sheet = grid(tiles, ["a very long caption " * 9] * 7)
    for tile in tiles:
        assert (sheet == tile[0, 0]).all(axis=-1).sum() == tile.size // 3
    assert grid([]).ndim == 3
