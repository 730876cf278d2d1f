import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from rgbz.synth.geometry import bounds
from rgbz.synth.objects.catalogue import CLASSES, Catalogue
from rgbz.synth.scene import Camera
from rgbz.synth.worlds.flights import Flight
from rgbz.synth.worlds.scenery import Scenery
from rgbz.synth.worlds.sequences import WORLDS, sequence


def frames_of(world, seed, count=1, classes=CLASSES, aspect=1.0):
    return list(sequence(world, Catalogue(), classes, default_rng(seed), count, aspect))


def centres(frame, aspect=1.0):
    """Each object's x and y as shares of the image, and its Z."""
    camera = Camera(frame.eye, frame.target, (100, round(100 * aspect)), frame.fov)
    middles = np.array([bounds(parts).mean(0) for _, parts in frame.objects])
    return camera.project(middles) / (100 * aspect, 100, 1)


@given(st.sampled_from(WORLDS), st.integers(0, 2**32), st.sampled_from([0.5, 1.0, 2.0]))
def test_a_still_has_two_to_five_objects_in_view_and_off_the_ground(world, seed, aspect):
    [frame] = frames_of(world, seed, aspect=aspect)
    seen = centres(frame, aspect)
    assert 2 <= len(frame.objects) <= 5
    assert (seen > 0).all()
    assert (seen[:, :2] < 1).all()
    assert all(bounds(parts)[0, 1] > 0 for _, parts in frame.objects)
    assert sum(len(part.faces) for part in frame.scenery) < 45_000
    assert all(np.isfinite(part.vertices).all() for part in frame.scenery)


@pytest.mark.parametrize("world", WORLDS)
def test_objects_move_smoothly_and_stay_in_view_through_a_long_sequence(world):
    frames = frames_of(world, 3, 150, ["plane", "quadcopter", "glider"])
    tracks = np.array([centres(frame)[:, :2] for frame in frames])
    assert len({tuple(name for name, _ in frame.objects) for frame in frames}) == 1
    assert all(frame.scenery is frames[0].scenery for frame in frames)
    assert np.abs(tracks - 0.5).max() < 0.5
    assert np.abs(np.diff(tracks, axis=0)).max() < 0.02
    assert np.abs(tracks[-1] - tracks[0]).max() > 0.1


@pytest.mark.parametrize("world", WORLDS)
def test_a_seed_repeats_exactly(world):
    assert pickle.dumps(frames_of(world, 5, 3)) == pickle.dumps(frames_of(world, 5, 3))


def test_only_the_classes_asked_for_fly_and_some_are_seen_against_the_ground():
    frames = [frames_of("farm", seed, classes=["kite", "eagle"])[0] for seed in range(15)]
    assert {name for frame in frames for name, _ in frame.objects} == {"kite", "eagle"}
    below = [bounds(parts)[1, 1] < frame.eye[1] for frame in frames for _, parts in frame.objects]
    assert 0.1 < np.mean(below) < 0.7
    assert any(frame.distractors for frame in frames)


def test_a_banked_flight_is_a_circle_towards_the_lower_wing():
    flight = Flight(list, 1, np.zeros(3), heading=0, pitch=0, roll=np.pi / 6, speed=10, climb=0)
    # It turns at 0.2 radians a second, so its circle has a radius of 50 m.
    assert flight.position(np.pi / 2 / 0.2) == pytest.approx([-50, 0, 50])


def test_an_obstacle_hides_only_what_is_behind_it():
    wall = Scenery([], np.array([[(-1, 0, 10), (1, 5, 11)]]))
    points = np.array([(0, 2, 20), (0, 2, 5), (0, 20, 20), (9, 2, 20), (0, 2, -20)])
    assert wall.hides(np.array([0.0, 2, 0]), points).tolist() == [True] + [False] * 4
