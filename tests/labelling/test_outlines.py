import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.labelling.outlines import outlines, outlines_of
from rgbz.sample import DepthFile, Instances, Record
from tests.formats.miniature import photo, save

SIZE = (96, 128)
Y, X = np.indices(SIZE)


def disc(x=64, y=48, radius=30):
    return np.hypot(X - x, Y - y) <= radius


def found(nearness, **keys):
    masks = outlines(nearness.astype(np.float32), **keys)
    return None if masks is None else [mask.array() for mask in masks]


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@given(st.integers(10, 118), st.integers(10, 86), st.integers(1, 30), st.floats(1e-4, 1e4))
def test_a_disc_is_found_exactly_at_any_scale_and_even_where_the_frame_cuts_it(x, y, radius, scale):
    (mask,) = found(disc(x, y, radius) * scale * (1 + X / 2000))
    assert np.array_equal(mask, disc(x, y, radius))


def test_outlines_have_no_holes():
    (mask,) = found(disc() & ~disc(radius=20))
    assert np.array_equal(mask, disc())


def test_a_hollow_that_the_threshold_drops_is_filled():
    (mask,) = found(disc() * (1 - 0.8 * disc(radius=6)))
    assert np.array_equal(mask, disc())


def test_lower_sensitivity_drops_a_dim_part_beside_a_bright_one():
    bright, dim = (abs(Y - 48) < 20) & (abs(X - 50) < 20), (abs(Y - 48) < 3) & (abs(X - 71) < 2)
    nearness = bright + 0.4 * dim
    assert found(nearness, sensitivity=1)[0][dim].all()
    assert not found(nearness, sensitivity=0)[0][dim].any()


def test_near_pieces_are_one_object_far_ones_are_two_and_specks_are_none():
    body, tail, other = disc(30, 48, 15), disc(50, 48, 2), disc(105, 30, 8)
    first, second = found(body | tail | other | disc(100, 85, 0))
    assert np.array_equal(first, body | tail)
    assert np.array_equal(second, other)


def test_an_empty_map_has_no_objects():
    assert found(np.zeros(SIZE)) == []


def test_an_object_before_a_noisy_wall_is_found():
    depth = np.where(disc(), 1.0, 2.0) + np.random.default_rng(0).normal(0, 0.005, SIZE)
    (mask,) = found(1 / depth)
    assert np.array_equal(mask, disc())


@pytest.mark.parametrize("backdrop", [0.1 + Y / 200, (Y > 70) * Y / 200], ids=["floor", "horizon"])
def test_a_scene_is_not_mistaken_for_an_object(backdrop):
    assert found(np.maximum(backdrop, disc())) is None


@pytest.mark.parametrize(
    ("name", "values", "kind", "least"),
    [
        ("z.png", (disc() * (60 + X)).astype(np.uint8), "nearness", 1),
        ("z.jpg", (disc() * (60 + X)).astype(np.uint8), "nearness", 0.99),
        ("z.png", np.where(disc(), 60 + X, 255).astype(np.uint8), "distance", 1),
        ("z.png", (disc() * (900 + X)).astype(np.uint16), None, 1),
        ("z.tif", np.where(disc(), 5 + X / 100, 1e10).astype(np.float32), None, 1),
    ],
    ids=["dale", "jpeg", "white is far", "millimetres", "far plane"],
)
def test_every_way_of_saving_depth_gives_the_outline(tmp_path, name, values, kind, least):
    depth = DepthFile(save(tmp_path / name, values), kind=kind)
    record = Record("a", photo(tmp_path / "a.png", SIZE), SIZE, Instances.of(()), depth)
    (mask,) = outlines_of(record, 0.6)
    assert iou(mask.array(), disc()) >= least
