import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from rgbz.synth.geometry import bounds
from rgbz.synth.objects.catalogue import CLASSES, DALE_CLASSES, Catalogue, distractor

CATALOGUE = Catalogue()
seeds = st.integers(0, 2**32)
LONGEST_SIDE = {
    "plane": (6, 75),
    "glider": (8, 11),
    "kite": (0.9, 12),
    "quadcopter": (0.2, 2.3),
    "eagle": (0.1, 2.8),
    "hot_air_balloon": (14, 35),
}


def assert_traceable(parts):
    assert sum(len(part.faces) for part in parts) < 7000
    assert bounds(parts).sum(0) == pytest.approx(0, abs=1e-4)
    for part in parts:
        assert part.vertices.dtype == part.colours.dtype == np.float32
        assert part.faces.dtype == np.uint32
        assert part.faces.max() < len(part.vertices) == len(part.colours)
        assert np.isfinite(part.vertices).all()
        albedo = part.colours if part.texture is None else part.texture
        assert 0 <= albedo.min() <= albedo.max() <= 1
        if part.texture is not None:
            assert part.texture.dtype == np.float32
            assert part.uv.shape == (len(part.vertices), 2)


def vertices(parts):
    return np.concatenate([part.vertices for part in parts])


def test_dales_classes_come_first():
    assert DALE_CLASSES == ("plane", "glider", "kite", "quadcopter", "eagle")
    assert CATALOGUE.classes == (*DALE_CLASSES, "hot_air_balloon")


@pytest.mark.parametrize("name", CLASSES)
@given(seed=seeds)
def test_every_member_is_a_sound_centred_mesh_of_lifelike_size(name, seed):
    parts = CATALOGUE.build(name, default_rng(seed))
    assert_traceable(parts)
    least, most = LONGEST_SIDE[name]
    assert least < np.ptp(bounds(parts), axis=0).max() < most


@given(seeds)
def test_every_distractor_is_a_sound_centred_mesh(seed):
    assert_traceable(distractor(default_rng(seed)))


@pytest.mark.parametrize("name", CLASSES)
def test_a_seed_repeats_a_member_and_another_seed_does_not(name):
    first, again, other = (CATALOGUE.build(name, default_rng(seed)) for seed in (1, 1, 2))
    assert pickle.dumps(first) == pickle.dumps(again)
    assert not np.allclose(bounds(first), bounds(other))


def test_kite_lines_reach_beyond_the_labelled_box():
    kites = [CATALOGUE.build("kite", default_rng(seed)) for seed in range(20)]
    with_lines = [parts for parts in kites if not all(part.labelled for part in parts)]
    assert len(with_lines) > 5
    for parts in with_lines:
        assert vertices(parts)[:, 1].min() < bounds(parts)[0, 1]


def test_a_bird_beats_its_wings_and_stays_the_same_bird():
    flying = CATALOGUE.animation("eagle", default_rng(0))
    now, later = flying(0), flying(0.1)
    moved = np.linalg.norm(vertices(now) - vertices(later), axis=1)
    assert moved.max() > 0.01
    assert moved.min() == 0
    assert all(np.array_equal(a.texture, b.texture) for a, b in zip(now, later, strict=True))


def test_balloons_stay_upright_while_birds_bank():
    rng = default_rng(0)
    balloons, birds = (
        np.array([CATALOGUE.attitude(name, rng) for _ in range(200)])
        for name in ("hot_air_balloon", "eagle")
    )
    assert np.linalg.det(birds) == pytest.approx(1)
    assert balloons[:, 1, 1].min() > np.cos(np.radians(12))
    assert (np.abs(birds[:, 1, 0]) > np.sin(np.radians(20))).mean() > 0.2
    assert np.abs(balloons[:, :, 2].mean(0)).max() < 0.2, "every heading is as likely"
