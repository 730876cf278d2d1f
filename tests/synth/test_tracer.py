from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from rgbz.synth.cutouts import fitted, trace_cutout
from rgbz.synth.geometry import Part
from rgbz.synth.scene import Camera, Light, Scene
from rgbz.synth.tracer import trace

# A focal length of 40 pixels, looking along -Z: x and y of 1 at Z = 4 are 10 pixels from centre.
CAMERA = Camera(np.zeros(3), np.array([0, 0, -1.0]), (60, 80), 90)


def card(x0, x1, y0, y1, left_z, right_z=None, **keys):
    right_z = left_z if right_z is None else right_z
    corners = [(x0, y0, -left_z), (x1, y0, -right_z), (x1, y1, -right_z), (x0, y1, -left_z)]
    faces = np.uint32([(0, 1, 2), (0, 2, 3)])
    return Part(np.float32(corners), faces, np.full((4, 3), 0.5, np.float32), **keys)


def ball(radius):
    mesh = trimesh.creation.icosphere(4, radius)
    colours = np.full(mesh.vertices.shape, 0.5, np.float32)
    return Part(np.float32(mesh.vertices), np.uint32(mesh.faces), colours, smooth=True)


def test_a_card_covers_exactly_its_pixels_at_its_z_and_not_its_range():
    layer = trace(Scene(CAMERA, [[card(1, 3, 0, 2, 4)]]))
    expected = np.zeros((60, 80), bool)
    expected[10:30, 50:70] = True
    assert np.array_equal(layer.ids, expected)
    assert np.array_equal(layer.colour[..., 3], expected)
    np.testing.assert_allclose(layer.depth, 4.0 * expected, atol=1e-4)


def test_depth_along_a_slanting_card_follows_its_plane():
    layer = trace(Scene(CAMERA, [[card(-2, 2, -9, 9, 3, 5)]]))
    slope = (np.arange(20, 50) + 0.5 - 40) / 40
    np.testing.assert_allclose(layer.depth[30, 20:50], 4 / (1 - slope / 2), rtol=1e-4)


def test_the_nearest_surface_owns_a_pixel_among_more_than_ten_objects():
    cards = [[card(i / 2 - 3, 9, -9, 9, 4 - i / 1000)] for i in range(12)]
    layer = trace(Scene(CAMERA, cards, scenery=[card(-9, 9, 1, 9, 2)]))
    assert layer.ids[30, 12:70:5].tolist() == list(range(1, 13))
    assert not layer.ids[:10].any()
    np.testing.assert_allclose(layer.depth[:10], 2, atol=1e-4)


def test_an_unlabelled_part_has_depth_and_no_id():
    layer = trace(Scene(CAMERA, [[card(-1, 0, 0, 1, 4), card(0, 1, 0, 1, 4, labelled=False)]]))
    assert (layer.ids.sum(), (layer.depth > 0).sum()) == (100, 200)


@given(st.integers(0, 40), st.integers(0, 60), st.integers(1, 20), st.integers(1, 20))
def test_a_window_shows_what_the_whole_image_does(top, left, height, width):
    scene = Scene(CAMERA, [[card(-1.03, 2.11, -0.77, 1.42, 3.1, 4.7)]])
    whole, part = trace(scene, 1), trace(scene, 1, window=(top, left, height, width))
    there = np.s_[top : top + height, left : left + width]
    assert np.array_equal(part.ids, whole.ids[there])
    np.testing.assert_allclose(part.depth, whole.depth[there], atol=1e-4)


def test_a_grey_card_facing_the_sun_has_lamberts_brightness():
    light = Light(np.array([0, 0, 1.0]), np.full(3, np.pi), np.full((4, 8, 3), 1e-6, np.float32))
    layer = trace(Scene(CAMERA, [[card(-9, 9, -9, 9, 4)]], light=light), samples=16)
    assert layer.colour[..., :3].mean() == pytest.approx(0.5, rel=0.05)


def test_a_textures_first_row_is_on_top():
    texture = np.float32([[[0.8, 0, 0]] * 4] * 2 + [[[0, 0, 0.8]] * 4] * 2)
    uv = np.float32([(0, 1), (1, 1), (1, 0), (0, 0)])
    flag = replace(card(-2, 2, -2, 2, 4), uv=uv, texture=texture)
    colour = trace(Scene(CAMERA, [[flag]])).colour
    assert (colour[20, 40, :3].argmax(), colour[40, 40, :3].argmax()) == (0, 2)


@pytest.mark.parametrize("radius", [0.01, 30])
@pytest.mark.parametrize(("pixels", "roll"), [(64, 0), (24, 0), (48, 20)])
def test_a_ball_cut_out_is_a_disc_of_the_asked_size_with_metric_relief(radius, pixels, roll):
    traced = trace_cutout([ball(radius)], -20, 64, Light(), 4, np.random.default_rng(0))
    cutout = fitted(traced, pixels, roll)
    layer = cutout.layer
    assert cutout.box[2:] == pytest.approx((pixels, pixels), abs=1)
    assert layer.ids.sum() == pytest.approx(np.pi * pixels**2 / 4, rel=0.06)
    assert cutout.metres * pixels == pytest.approx(2 * radius, rel=0.04)
    assert layer.depth.min() == pytest.approx(-radius, rel=0.02)
    assert layer.ids[layer.colour[..., 3] > 0.9].all()
    assert not layer.ids[layer.colour[..., 3] < 0.05].any()
