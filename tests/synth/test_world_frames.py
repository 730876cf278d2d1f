import numpy as np
import pytest

from rgbz.errors import UserError
from rgbz.synth.job import Job, Take
from rgbz.synth.settings import RenderSettings
from rgbz.synth.world_frames import world_frames
from rgbz.synth.worlds.sequences import WORLDS


def job(**keys):
    return Job.of(RenderSettings(scene="world", size=96, samples=1, **keys))


@pytest.mark.parametrize("world", WORLDS)
def test_a_world_has_objects_and_scenery_with_depth_under_a_sky_without(world):
    (frame,) = world_frames(job(worlds=world), Take(0, 0, 1, range(1)))
    assert 2 <= len(frame.names) <= 5
    assert frame.depth[frame.ids > 0].min() > 0
    assert frame.depth[-1].all() and not frame.depth[0].all()


def test_a_sequence_is_the_same_however_it_is_cut_into_takes():
    flights = job(sequences=True)
    first, second = world_frames(flights, Take(0, 0, 40, range(2)))
    (alone,) = world_frames(flights, Take(0, 0, 40, range(1, 2)))
    assert np.array_equal(alone.rgb, second.rgb) and np.array_equal(alone.ids, second.ids)
    assert 0 < np.abs(first.rgb.astype(int) - second.rgb).mean() < 12


def test_takes_cover_every_frame_once_in_sequences_of_30_to_150():
    takes = job(sequences=True, count=1476).takes()
    assert [take.first + frame for take in takes for frame in take.frames] == list(range(1476))
    assert all(30 <= take.length <= 150 for take in takes)


def test_an_unknown_world_is_refused_with_the_known_ones():
    with pytest.raises(UserError, match=r"no world moon\. The worlds are sea"):
        job(worlds="moon")
