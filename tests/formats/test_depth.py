import cv2
import numpy as np
import OpenEXR
import pytest
import tifffile

from rgbz.errors import UserError
from rgbz.formats.depth import depth_from_array, match_depth, read_depth, write_depth
from rgbz.formats.pixels import load_sample
from rgbz.formats.settings import DepthSettings
from rgbz.sample import DepthFile
from tests.formats.miniature import SCENE, Picture, kinds, photo, read, save, write

METRES = np.array([[0.3, 1.5, 40], [0, 2, 3]], np.float32)
STEPS = np.array([[300, 1500, 40000], [0, 2000, 3000]], np.uint16)


def exr(path, channels):
    with OpenEXR.File({"type": OpenEXR.scanlineimage}, channels) as file:
        file.write(str(path))


FORMS = {
    "16.png": lambda path: save(path, STEPS),
    "16.PNG": lambda path: save(path, STEPS),
    "three channels.png": lambda path: cv2.imwrite(str(path), np.dstack([STEPS] * 3)),
    "16.pgm": lambda path: cv2.imwrite(str(path), STEPS),
    "16.tif": lambda path: tifffile.imwrite(path, STEPS),
    "ours é.tiff": lambda path: write_depth(path, METRES),
    "double.tif": lambda path: tifffile.imwrite(path, METRES.astype(np.float64)),
    "lzw.tif": lambda path: save(path, METRES, compression="tiff_lzw"),
    "a.pfm": lambda path: cv2.imwrite(str(path), METRES),
    "a.npy": lambda path: np.save(path, METRES),
    "batch.npy": lambda path: np.save(path, METRES[None, :, :, None]),
    "steps.npy": lambda path: np.save(path, STEPS),
    "a.npz": lambda path: np.savez(path, METRES),
    "z.exr": lambda path: exr(path, {"Z": METRES, "R": METRES * 2}),
    "blender.exr": lambda path: exr(path, {"RGB": np.dstack([METRES] * 3)}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_metres(tmp_path, name):
    FORMS[name](tmp_path / name)
    depth = read_depth(DepthFile(tmp_path / name), (2, 3))
    assert depth.dtype == np.float32
    assert depth.flags.writeable
    np.testing.assert_allclose(depth, METRES, rtol=1e-6)


@pytest.mark.parametrize("name", FORMS)
def test_a_damaged_file_of_any_form_is_named(tmp_path, name):
    FORMS[name](path := tmp_path / name)
    save(path, path.read_bytes()[:20])
    with pytest.raises(UserError, match=name):
        read_depth(DepthFile(path), (2, 3))


def test_arrays_in_memory_are_read_as_files_are():
    for stored in (STEPS, METRES[None], np.where(METRES > 0, METRES, np.nan).astype(np.float64)):
        np.testing.assert_allclose(depth_from_array(stored, (4, 6))[::2, ::2], METRES, rtol=1e-6)
    with pytest.raises(UserError, match="floats in metres"):
        depth_from_array(STEPS.astype(np.uint8), (2, 3))


def test_nan_infinity_negatives_and_the_sensors_own_value_are_missing(tmp_path):
    np.save(tmp_path / "a.npy", [[np.nan, np.inf, -1], [9999.9, 1e300, 2]])
    depth = read_depth(DepthFile(tmp_path / "a.npy", missing=9999.9), (2, 3))
    assert depth.tolist() == [[0, 0, 0], [0, 0, 2]]


def test_a_saturated_sensor_is_missing_and_scale_is_metres_a_step(tmp_path):
    path = save(tmp_path / "a.png", np.array([[65535, 1024]], np.uint16))
    assert read_depth(DepthFile(path, scale=1 / 512), (1, 2)).tolist() == [[0, 2]]


@pytest.mark.parametrize(
    ("kind", "scale", "metres"),
    [
        ("distance", 0.1, [0, 5.1, 25.5]),
        ("nearness", 0.1, [0, 20.5, 0.1]),
        ("inverse", None, [0, 5, 1]),
        ("inverse", 510, [0, 10, 2]),
    ],
)
def test_eight_bits_run_the_way_that_kind_says(tmp_path, kind, scale, metres):
    path = save(tmp_path / "a.png", np.array([[0, 51, 255]], np.uint8))
    np.testing.assert_allclose(read_depth(DepthFile(path, scale, kind), (1, 3))[0], metres, 1e-6)


def test_a_coloured_picture_of_depth_is_refused(tmp_path):
    coloured = np.full((4, 4, 4), (68, 1, 84, 255), np.uint8)
    with pytest.raises(UserError, match="a picture of depth"):
        read_depth(DepthFile(save(tmp_path / "a.png", coloured), kind="nearness"), (4, 4))


def test_coarse_depth_is_enlarged_without_blending(tmp_path):
    depth = read_depth(DepthFile(save(tmp_path / "a.png", STEPS)), (8, 12))
    np.testing.assert_allclose(depth, np.kron(METRES, np.ones((4, 4))), rtol=1e-6)


def test_depth_of_other_proportions_is_refused(tmp_path):
    path = save(tmp_path / "a.png", np.ones((424, 512), np.uint16))
    with pytest.raises(UserError, match="do not show the same view"):
        read_depth(DepthFile(path), (1080, 1920))


def test_depth_turns_with_a_phone_photo(tmp_path):
    image = photo(tmp_path / "a.jpg", (20, 30), orientation=6)
    path = save(tmp_path / "a.png", np.kron(STEPS, np.ones((10, 10), np.uint16)))
    depth = read_depth(DepthFile(path), (30, 20), image)
    np.testing.assert_allclose(depth[::10, ::10], np.rot90(METRES, -1), rtol=1e-6)


@pytest.mark.parametrize(
    ("image", "depth"),
    [
        ("train/rgb/1.jpg", "train/depth/1.png"),
        ("images/train/1.jpg", "depth/train/1.npy"),
        ("val2017/1.jpg", "depth/val2017/1.exr"),
        ("a.b.jpg", "Depth/A.B.PNG"),
        ("color/7_color.png", "depth/7_depth.png"),
        ("rgb/rgb_7.png", "depth/depth_7.png"),
        ("7.jpg", "7_depth.png"),
        ("images/7.jpg", "depth/7.jpg.png"),
    ],
)
def test_depth_is_found_where_it_usually_lies(tmp_path, image, depth):
    images = [save(tmp_path / image, b"")]
    save(tmp_path / depth, b"")
    assert match_depth(images, DepthSettings()) == [DepthFile(tmp_path / depth)]


@pytest.mark.parametrize("given", [False, True])
def test_frames_never_get_another_sequences_depth(tmp_path, given):
    images = [save(tmp_path / scene / "rgb" / "1.jpg", b"") for scene in "abc"]
    for name in ("a/depth/1.png", "a/masks/1.png", "b/masks/1.png", "c/depth/1.png"):
        save(tmp_path / name, b"")
    found = match_depth(images, DepthSettings(path=str(tmp_path) if given else None))
    assert [file and file.path for file in found] == [
        tmp_path / "a/depth/1.png",
        None,
        tmp_path / "c/depth/1.png",
    ]


def test_a_depth_path_that_fits_nothing_is_an_error(tmp_path):
    save(tmp_path / "maps" / "other.png", b"")
    with pytest.raises(UserError, match="none of the images"):
        match_depth([tmp_path / "a.jpg"], DepthSettings(path=str(tmp_path / "maps")))


def test_one_image_takes_a_file_of_any_name(tmp_path):
    path = save(tmp_path / "other.png", b"")
    assert match_depth([tmp_path / "a.jpg"], DepthSettings(path=str(path))) == [DepthFile(path)]


def test_depth_for_some_images_is_attached_and_the_rest_are_counted(tmp_path):
    save(write("yolo", tmp_path) / "train/depth/a.png", np.full((24, 32), 1500, np.uint16))
    source = read(tmp_path)
    samples = {record.image.stem: load_sample(record) for record in source.records}
    assert (samples["a"].depth == np.full((48, 64), 1.5)).all()
    assert samples["b"].depth is None
    assert kinds(source) == ["image without depth"] * (len(SCENE) - 1)


def test_eight_bit_depth_without_a_kind_stops_the_reading(tmp_path):
    save(write("yolo", tmp_path) / "val/depth/c.png", np.ones((64, 32), np.uint8))
    with pytest.raises(UserError, match=r"c\.png is 8-bit.*depth\.kind"):
        read(tmp_path, strict=False)
    assert not any(record.depth for record in read(tmp_path, depth={"path": "none"}).records)


def test_a_depth_folder_with_other_names_is_not_passed_over_in_silence(tmp_path):
    save(write("yolo", tmp_path) / "train/depth/0.png", np.ones((48, 64), np.uint16))
    assert kinds(read(tmp_path)) == ["depth that matches no image"]


def test_depth_path_may_be_relative_to_the_set(tmp_path):
    np.save(write("yolo", tmp_path) / "val" / "labels" / "c.npy", np.ones((64, 32)))
    (record,) = read(tmp_path, depth={"path": "val/labels"}).split("val")
    assert record.depth.path.name == "c.npy"


@pytest.mark.parametrize("where", ["alpha", "train/images", None])
def test_depth_may_be_the_alpha_channel(tmp_path, where):
    write("yolo", tmp_path, [Picture("a", "train", [], suffix=".png")])
    rgba = np.random.default_rng(0).integers(1, 256, (48, 64, 4), np.uint8)
    save(tmp_path / "train/images/a.png", rgba)
    sample = load_sample(read(tmp_path, depth={"path": where, "kind": "distance"}).records[0])
    assert np.array_equal(np.dstack([sample.rgb, sample.depth]), rgba)
