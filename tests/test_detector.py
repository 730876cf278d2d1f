import numpy as np
import pytest
from PIL import Image

import rgbz
from tests.export import examples
from tests.export.checkpoints import THRESHOLD, assert_same, checkpoint, scene


@pytest.fixture(scope="module")
def detector():
    return rgbz.Detector(checkpoint("rgbz"), "cpu", "32")


def assert_alike(a, b):
    assert len(a)
    assert_same(a, b.boxes, b.labels, b.scores, [mask.array() for mask in b.masks])


def test_paths_arrays_and_pillow_images_give_the_same_objects(detector, tmp_path):
    rgb, depth = scene(90, 120)
    files = tmp_path / "a.png", tmp_path / "z.png"
    pictures = Image.fromarray(rgb), Image.fromarray(depth)
    for picture, file in zip(pictures, files, strict=True):
        picture.save(file)
    metres = np.where(depth > 0, depth / 1000, np.nan)
    expected = detector.predict(rgb, depth, threshold=0)
    for given in (files, map(str, files), pictures, (rgb, metres)):
        assert_alike(detector.predict(*given, threshold=0), expected)


def test_many_images_come_back_in_order_and_untouched_by_their_company(detector):
    scenes = [scene(*shape) for shape in [(90, 120), (20, 100), (60, 64), (120, 30), (50, 64)]]
    together = detector.predict(*zip(*scenes, strict=True), threshold=0)
    for found, (rgb, depth) in zip(together, scenes, strict=True):
        assert found.masks[0].size == rgb.shape[:2]
        assert_alike(found, detector.predict(rgb, depth, threshold=0))
    assert detector.predict([]) == []


def test_the_tuned_threshold_is_the_default(detector):
    every, kept = (detector.predict(*scene(64, 64), threshold=t) for t in (0, None))
    assert 0 < len(kept) < len(every)
    assert_alike(kept, every.scoring(THRESHOLD))


def test_a_phone_photo_and_its_depth_are_turned_upright(detector, tmp_path):
    rgb, depth = scene(120, 70)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(rgb)).save(tmp_path / "a.png", exif=exif)
    Image.fromarray(np.rot90(depth)).save(tmp_path / "z.png")
    found = detector.predict(tmp_path / "a.png", tmp_path / "z.png", threshold=0)
    assert_alike(found, detector.predict(rgb, depth, threshold=0))


def test_a_depth_file_is_read_as_the_runs_own_were(tmp_path):
    made = checkpoint("rgbz", depth_range=(1.0, 3.0))
    made.config = {"data": {"real": {"depth": {"kind": "distance", "scale": 0.02}}}}
    detector, (rgb, depth) = rgbz.Detector(made, "cpu", "32"), scene(64, 64)
    steps = (depth // 20).astype(np.uint8)
    Image.fromarray(steps).save(tmp_path / "z.png")
    found = detector.predict(rgb, tmp_path / "z.png", threshold=0)
    assert_alike(found, detector.predict(rgb, steps * 0.02, threshold=0))


def test_a_depth_model_given_no_depth_says_so(detector):
    rgb, depth = scene(64, 64)
    with pytest.warns(match="trained with depth and was given none"):
        blind = detector.predict(rgb, threshold=0)
    assert blind.scores[0] != detector.predict(rgb, depth, threshold=0).scores[0]


@pytest.mark.parametrize(
    ("rgb", "depth", "message"),
    [
        (np.zeros((8, 8, 3)), None, "must be uint8"),
        (np.zeros((3, 8, 8), np.uint8), None, r"not uint8 \[3, 8, 8\]"),
        ("nowhere.jpg", None, "does not exist"),
        (np.zeros((40, 80, 3), np.uint8), np.ones((80, 40)), "same view"),
        (["a.jpg", "b.jpg"], ["z.png"], "list of 2 depths"),
        (["a.jpg", "b.jpg"], "zz", "list of 2 depths"),
    ],
)
def test_bad_input_is_explained(detector, rgb, depth, message):
    with pytest.raises(rgbz.UserError, match=message):
        detector.predict(rgb, depth)


def test_the_manuals_detector_lines_run(detector, tmp_path):
    detector.checkpoint.save(tmp_path / "best.ckpt")
    with pytest.warns(match="given none"):
        names = examples.run(*examples.blocks("detector"), tmp_path, *scene(64, 64))
    assert isinstance(names["found"], rgbz.Instances)
    assert [len(found) for found in names["each"]] == [5, 5]
