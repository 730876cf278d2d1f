from pathlib import Path

import numpy as np
import pytest
import trimesh

from rgbz.sample import Instances, Record
from rgbz.synth.backgrounds import USUAL_SHARES
from rgbz.synth.cutouts import Cutout
from rgbz.synth.job import Job
from rgbz.synth.landscape import Canvas
from rgbz.synth.paste import Collage, Lighting
from rgbz.synth.rig import dale_pose, rig_frames
from rgbz.synth.scene import Layer
from rgbz.synth.settings import RenderSettings


def render(like=(), **keys):
    job = Job.of(RenderSettings(**{"size": 96, "samples": 1} | keys), like)
    return [frame for take in job.takes() for frame in rig_frames(job, take)]


def labelled(frame):
    return np.isin(frame.ids, [i for i, name in enumerate(frame.names, 1) if name])


def best_iou_of_a_depth_range(frames):
    """How well the best near and far limits, chosen for each frame, recover its masks."""
    best = []
    for frame in frames:
        truth, known = labelled(frame), frame.depth > 0
        if truth.any():
            inside = np.cumsum(np.append(0, truth[known][np.argsort(frame.depth[known])]))
            cuts = np.linspace(0, len(inside) - 1, 300).astype(int)
            hits, taken = inside[cuts, None] - inside[cuts], (cuts[:, None] - cuts).clip(0)
            best.append((hits / (taken + truth.sum() - hits)).max())
    return np.mean(best)


def square(side, metres=0.01, level=0.9):
    colour = np.full((side, side, 4), (level, level, level, 1), np.float32)
    relief = np.zeros((side, side), np.float32)
    return Cutout(Layer(colour, relief, np.ones((side, side), np.int32)), relief == 0, metres)


def collage(seed=0):
    canvas = Canvas(np.full((50, 60, 3), 0.1, np.float32), np.ones((50, 60), np.float32))
    return Collage(canvas, 100.0, Lighting(np.ones(3)), np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(20))
def test_pasted_masks_colour_and_depth_agree_through_overlaps_and_edges(seed):
    sheet = collage(seed)
    for side, metres in ((24, 0.05), (20, 0.02), (16, 0.03)):
        sheet.place("box", square(side, metres))
    ids = sheet.composite()
    expected = np.full((50, 60), np.inf)
    for thing in sheet.placed:
        x0, y0, x1, y1 = thing.box.clip(0)
        expected[y0:y1, x0:x1] = np.minimum(expected[y0:y1, x0:x1], thing.cutout.metres * 100)
    assert np.array_equal(ids > 0, expected < np.inf)
    assert np.array_equal(ids > 0, sheet.canvas.colour[..., 0] > 0.2)
    for number, thing in enumerate(sheet.placed, 1):
        assert np.array_equal(ids == number, expected == thing.distance)
    np.testing.assert_allclose(sheet.canvas.depth[ids > 0], expected[ids > 0], rtol=1e-6)
    assert sheet.canvas.depth[ids == 0].min() > expected[ids > 0].max()


def test_an_object_that_could_not_be_seen_is_neither_pasted_nor_labelled():
    sheet = collage()
    sheet.place("box", square(3, level=0.1))
    assert not sheet.composite().any()


@pytest.mark.parametrize("kind", USUAL_SHARES)
def test_every_background_gives_finite_depth_that_is_graded_across_objects(kind):
    for frame in render(count=3, backgrounds=kind, empty=0):
        assert frame.rgb.dtype == np.uint8 and frame.rgb.shape == (*frame.ids.shape, 3)
        assert frame.depth.dtype == np.float32 and np.isfinite(frame.depth).all()
        assert frame.depth.min() >= 0 and frame.depth[frame.ids > 0].min() > 0
        assert np.ptp(frame.depth[frame.ids == 1]) > 0


def test_no_range_of_depths_recovers_the_masks():
    assert best_iou_of_a_depth_range(render(count=60)) < 0.65


def test_plain_frames_hold_one_whole_object_whose_depth_is_its_mask():
    for frame in render(count=12, plain=True, poses="dale"):
        assert len(frame.names) == 1
        assert frame.ids.any() and np.array_equal(frame.depth > 0, frame.ids == 1)


def test_camouflage_hides_an_object_in_colour(tmp_path):
    (tmp_path / "ball").mkdir()
    ball = trimesh.creation.icosphere(2)
    ball.visual.vertex_colors = (255, 0, 0, 255)
    ball.export(tmp_path / "ball" / "red.ply")

    def contrast(background):
        frames = render(count=6, meshes=str(tmp_path), backgrounds=background, plain=True)
        return np.mean([abs(f.rgb[f.ids > 0].mean(0) - f.rgb.mean((0, 1))).max() for f in frames])

    assert contrast("camouflage") < 20 < 60 < contrast("sky")


def test_frames_follow_the_photos_down_to_a_few_pixels():
    flock = Instances.of(["eagle"], [0] * 8, [(0, 0, 40, 20)] * 8)
    like = [Record("a", Path("a"), (500, 1000), flock)]
    frames = render(like, count=9, size=200, classes="eagle", backgrounds="sky", empty=0)
    assert {frame.ids.shape for frame in frames} == {(100, 200)}
    masks = [f.ids == i for f in frames for i, name in enumerate(f.names, 1) if name]
    sides = [np.ptp(np.argwhere(mask), axis=0).max() + 1 for mask in masks if mask.any()]
    assert len(sides) > 36 and 6 <= np.median(sides) <= 10


def test_a_set_as_small_as_its_list_of_classes_shows_them_all():
    assert len({frame.names[0] for frame in render(count=6, plain=True)}) == 6


def test_empty_frames_have_no_labels():
    assert not any(name for frame in render(count=6, empty=1) for name in frame.names)


def test_dales_cameras_are_twelve_steps_of_thirty_degrees_before_the_object_turns():
    assert [dale_pose(n) for n in range(12)] == [(30 * n, 0) for n in range(12)]
    assert dale_pose(12) == pytest.approx((0, np.radians(137.508)), abs=1e-4)
