import cv2
import numpy as np
import pytest
import trimesh

from rgbz.errors import UserError
from rgbz.formats.images import write_image
from rgbz.sample import Instances, Record
from rgbz.synth.backgrounds import Panorama, Photo, choices
from rgbz.synth.geometry import Part
from rgbz.synth.paint import fractal
from rgbz.synth.photos import panorama_backdrop, panorama_light, photo_backdrop, read_panorama
from rgbz.synth.scene import Camera, Scene
from rgbz.synth.tracer import trace

CAMERA = Camera(np.zeros(3), np.array([0, 0, -1.0]), (32, 32), 30)


def test_each_entry_gets_an_equal_share_and_a_folder_gives_photos_and_skies(tmp_path):
    for name in ("a.JPG", "b.hdr", "notes.txt"):
        (tmp_path / name).touch()
    *usual, own = choices(["usual", str(tmp_path)], ())
    assert sum(choice.share for choice in usual) == pytest.approx(own.share) == 0.5
    assert own.among == (Photo(tmp_path / "a.JPG"), Panorama(tmp_path / "b.hdr"))


@pytest.mark.parametrize(
    ("name", "message"), [("skies", "one of usual"), ("real", "needs real"), (".", "no photos")]
)
def test_a_background_that_gives_nothing_is_refused(name, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        choices([name], ())


def test_a_real_photos_objects_are_painted_out_even_beyond_a_tight_box(tmp_path):
    photo = np.full((120, 160, 3), (0, 0, 200), np.uint8)
    photo[48:72, 68:102] = (255, 0, 0)
    write_image(tmp_path / "a.png", photo)
    kite = Instances.of(["kite"], [0], [(70, 50, 100, 70)])
    (choice,) = choices(["real"], [Record("a", tmp_path / "a.png", (120, 160), kite)])
    canvas = photo_backdrop(choice.among[0], (96, 128), np.random.default_rng(0))
    assert canvas.colour[..., 0].max() < 0.01 < canvas.colour[..., 2].min()


def test_a_panorama_lights_objects_from_behind_the_camera_that_sees_its_other_half(tmp_path):
    sky = np.zeros((32, 64, 3), np.float32)
    sky[:, :32, 0] = sky[:, 32:, 2] = 1
    cv2.imwrite(str(tmp_path / "sky.hdr"), sky[..., ::-1])
    bearing = np.pi / 2  # the middle of the red half
    canvas, _ = panorama_backdrop(tmp_path / "sky.hdr", bearing, CAMERA, np.random.default_rng(0))
    mesh = trimesh.creation.icosphere(2)
    ball = Part(mesh.vertices - (0, 0, 4), mesh.faces, np.full(mesh.vertices.shape, 0.5))
    lit = trace(Scene(CAMERA, [[ball]], light=panorama_light(tmp_path / "sky.hdr", bearing)))
    assert (canvas.colour[16, 16].argmax(), lit.colour[16, 16, :3].argmax()) == (0, 2)


def test_an_hdr_photo_is_not_taken_for_a_panorama(tmp_path):
    cv2.imwrite(str(tmp_path / "room.hdr"), np.ones((30, 40, 3), np.float32))
    with pytest.raises(UserError, match=r"room\.hdr is not a panorama"):
        read_panorama(tmp_path / "room.hdr")


def test_cloud_noise_tiles_without_a_seam():
    noise = fractal((128, 128), 32, 0.5, np.random.default_rng(0))
    assert abs(noise[0] - noise[-1]).mean() < 2 * abs(np.diff(noise, axis=0)).mean()
