import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.data.batching import alike, encode_depth
from rgbz.data.settings import Preprocessing
from tests import miniature

PLAIN = Preprocessing(channels="rgbz", size=64)
USUAL = miniature.settings().data.preprocessing


def test_nearness_is_a_half_at_the_median_and_zero_where_missing():
    encoded = encode_depth(np.array([[1, 2, 6, 0]], np.float32), PLAIN)
    assert encoded[0].tolist() == pytest.approx([2 / 3, 1 / 2, 1 / 4, 0])


def test_by_default_depth_is_centred_so_a_flat_map_is_the_same_as_none():
    encoded = encode_depth(np.array([[1, 2, 6, 0]], np.float32), USUAL)
    assert (24 * encoded[0]).tolist() == pytest.approx([15, 7, -5, -17])
    assert not encode_depth(np.full((3, 3), 7, np.float32), USUAL).any()


@given(st.floats(1e-3, 1e3))
def test_nearness_is_free_of_units_and_of_outliers(unit):
    depth = np.array([[1, 2, 3, 4, 5]], np.float32)
    spoilt = np.array([[1, 2, 3, 4, 65535]], np.float32) * np.float32(unit)
    np.testing.assert_allclose(
        encode_depth(spoilt, PLAIN)[0, :4], encode_depth(depth, PLAIN)[0, :4], rtol=1e-5
    )


def test_a_fixed_range_is_linear_from_near_to_far():
    depth = np.array([[0, 0.5, 2, 4, 9]], np.float32)
    ranged = USUAL.model_copy(update={"depth_range": (1, 5)})
    assert encode_depth(depth, ranged).tolist() == [[0, 1, 0.75, 0.25, 0]]


def test_images_of_mixed_sizes_are_padded_with_zeros_to_multiples_of_32():
    batch = miniature.batch([miniature.sample(40, 70, 2), miniature.sample(65, 20, 0)], "rgbz")
    assert batch.pixels.shape == (2, 4, 96, 96)
    assert not batch.pixels[0, :, 40:].any()
    assert not batch.pixels[1, :, :, 20:].any()
    assert batch.targets.labels.tolist() == [[1, 2], [0, 0]]
    assert batch.targets.mask_rows.tolist() == [[0, 1], [-1, -1]]


def test_only_images_that_need_the_same_canvas_share_a_batch():
    shapes = [(64, 40), (64, 64), (20, 64), (50, 33), (64, 64)]
    assert alike(shapes, most=3) == [[0, 1, 3], [4], [2]]
