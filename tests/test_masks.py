import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as oracle

from rgbz.masks import Mask

bitmaps = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=7))


@given(bitmaps)
def test_run_lengths_are_those_of_pycocotools(pixels):
    mask = Mask.from_array(pixels)
    assert (
        mask.rle["counts"] == oracle.encode(np.asfortranarray(pixels, np.uint8))["counts"].decode()
    )
    assert np.array_equal(mask.array(), pixels)
    assert mask.area == pixels.sum()


@given(bitmaps, st.integers(-8, 8), st.integers(-8, 8))
def test_a_crop_encodes_as_the_whole_image_would(crop, left, top):
    canvas = np.zeros((30, 30), bool)
    canvas[10 + top : 10 + top + crop.shape[0], 10 + left : 10 + left + crop.shape[1]] = crop
    assert Mask.from_crop(crop, left, top, (5, 6)) == Mask.from_array(canvas[10:15, 10:16])


def test_a_mask_one_pixel_wide_has_a_box_of_width_one():
    pixels = np.zeros((6, 6), bool)
    pixels[1:4, 2] = True
    assert Mask.from_array(pixels).box.tolist() == [2, 1, 3, 4]


def test_polygons_are_joined_and_rasterised_as_pycocotools_does():
    polygons = [[1.2, 1.0, 9.7, 2.0, 4.0, 8.5], [6, 6, 11, 6, 11, 9, 6, 9]]
    expected = oracle.decode(oracle.merge(oracle.frPyObjects(polygons, 10, 12)))
    assert np.array_equal(Mask.from_polygons(polygons, (10, 12)).array(), expected)
