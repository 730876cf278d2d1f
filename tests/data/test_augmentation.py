from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbz.data.augmentation import Augmenter
from rgbz.data.frames import Frame
from rgbz.data.sensor import as_sensed
from rgbz.masks import Mask
from rgbz.sample import Instances
from tests import miniature

seeds = st.integers(0, 2**32)


def augmenter(*overrides):
    return Augmenter(miniature.settings(*(f"augment.{each}" for each in overrides)).augment)


@given(seeds, st.sampled_from([0, 30]))
def test_colour_depth_masks_boxes_and_labels_stay_in_step(seed, degrees):
    whole = Frame.of(miniature.sample(60, 180, 3, seed), 180)
    change = augmenter("colour=0", "hue=0", f"rotate={degrees}")
    frame = change(whole, (50, 70), np.random.default_rng(seed))
    assert frame.shape == frame.depth.shape == frame.masks.shape[1:] == (50, 70)
    assert np.array_equal(frame.depth == 1.5, frame.masks.any(0))
    assert len(frame.labels) < 3 or frame.crowd.any()
    for i in np.flatnonzero(~frame.crowd):
        y, x = np.nonzero(frame.masks[frame.mask_rows[i]])
        np.testing.assert_allclose(
            frame.boxes[i], [x.min(), y.min(), x.max() + 1, y.max() + 1], atol=1e-3
        )
        assert np.median(frame.rgb[y, x, frame.labels[i]]) == 255


@given(seeds)
def test_colour_changes_leave_depth_alone(seed):
    frame = Frame.of(miniature.sample(40, 40, 1), 40)
    changed = augmenter("colour=0.9", "hue=0.5", "flip=0")(
        frame, (40, 40), np.random.default_rng(seed)
    )
    assert np.array_equal(changed.depth, frame.depth)


def test_the_generator_alone_decides_and_transforms_fire_apart():
    frame, change = Frame.of(miniature.sample(40, 80, 2), 80), augmenter()
    outcomes = set()
    for seed in range(60):
        first, again = (change(frame, (40, 80), np.random.default_rng(seed)) for _ in range(2))
        assert np.array_equal(first.rgb, again.rgb)
        flipped = not np.array_equal(first.depth, frame.depth)
        outcomes.add((flipped, np.array_equal(first.rgb[:, :: -1 if flipped else 1], frame.rgb)))
    assert len(outcomes) == 4


def test_an_image_with_no_objects_and_no_depth_passes_through():
    frame = replace(Frame.of(miniature.sample(40, 60, 0), 60), depth=None)
    changed = augmenter("rotate=20")(frame, (30, 30), np.random.default_rng(0))
    assert (changed.boxes.shape, changed.masks.shape, changed.depth) == ((0, 4), (0, 30, 30), None)


def test_a_line_one_pixel_wide_survives_shrinking():
    pixels = np.zeros((200, 200), bool)
    pixels[20:180, 101] = True
    line = Instances.of(miniature.CLASSES, [0], masks=[Mask.from_array(pixels)])
    frame = Frame.of(replace(miniature.sample(200, 200, 0), instances=line), 50)
    assert frame.boxes.tolist() == [[25.25, 5, 25.5, 45]]
    assert abs(frame.masks.sum() / 255 - 160 / 16) < 0.2


def test_shrinking_invents_no_depths():
    assert set(np.unique(Frame.of(miniature.sample(99, 99, 1), 40).depth)) == {1.5, 2}


def test_sensed_depth_stays_within_the_stated_noise_and_holes():
    depth = np.full((96, 96), 4, np.float32)
    depth[:8] = 0
    sensed = [as_sensed(depth, 0.02, 0.2, np.random.default_rng(seed)) for seed in range(40)]
    assert not any(each[:8].any() for each in sensed)
    lost = [(each[10:] == 0).mean() for each in sensed]
    spread = [each[each > 0].std() / 4 for each in sensed]
    assert min(lost) < 0.03 < 0.15 < max(lost) < 0.25
    assert min(spread) < 0.004 < 0.015 < max(spread) < 0.022
