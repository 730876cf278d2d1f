import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.synth.geometry import bounds, centred, rotation, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.shapes import X, Y, Z, aerofoil, blob, box, merged, rod, tube, unlabelled

angles = st.floats(-7, 7)


def area(*parts):
    corners = np.concatenate([part.vertices[part.faces] for part in parts])
    sides = corners[:, 1:] - corners[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2


def test_heading_turns_the_nose_left_pitch_lifts_it_and_roll_lifts_the_left_wing():
    assert rotation(heading=np.pi / 2) @ Z == pytest.approx(X)
    assert rotation(pitch=np.pi / 2) @ Z == pytest.approx(Y)
    assert rotation(roll=np.pi / 2) @ X == pytest.approx(Y)


def test_parts_are_scaled_then_rotated_then_moved():
    parts = transformed([box((0, 0, 0), 2, paint.GREY)], rotation(np.pi / 2), (10, 0, 0), (1, 2, 3))
    assert bounds(parts) == pytest.approx(np.array([[7, -2, -1], [13, 2, 1]]))


def test_unlabelled_parts_do_not_move_the_centre():
    line = unlabelled([rod((0, 0, 0), (0, -50, 0), 0.01, paint.GREY)])
    cube, _ = centred([box((5, 5, 5), 2, paint.GREY), *line])
    assert bounds([cube]) == pytest.approx(np.array([[-1] * 3, [1] * 3]))


def test_solids_have_the_areas_of_their_formulas():
    assert area(box((1, 2, 3), (1, 2, 3), paint.GREY)) == pytest.approx(22, rel=1e-3)
    assert area(blob((0, 0, 0), 2, paint.GREY, sides=60)) == pytest.approx(16 * np.pi, rel=0.01)
    wing = aerofoil([(0, 0, 0), (4, 0, 0)], (2, 1), paint.GREY, thickness=0)
    assert area(wing) == pytest.approx(2 * 6)


@given(angles, angles)
def test_a_tube_is_a_cylinder_whichever_way_it_points(heading, pitch):
    path = [(0, 0, 0), 3 * rotation(heading, pitch) @ Z]
    assert area(tube(path, 0.5, paint.GREY, sides=60)) == pytest.approx(3 * np.pi, rel=0.01)


def test_merging_keeps_every_surface_and_joins_only_like_parts():
    cubes = [box((x, 0, 0), x, paint.GREY) for x in (1, 2, 3)]
    parts = [*cubes, box((0, 0, 0), 1, paint.GREY, "metal"), *unlabelled(cubes[:1])]
    assert [area(part) for part in merged(parts)] == pytest.approx([84, 6, 6], rel=1e-3)


def test_srgb_mid_grey_is_a_fifth_as_bright_as_white():
    assert paint.colour("ff8000") == pytest.approx([1, 0.2159, 0], abs=1e-4)
