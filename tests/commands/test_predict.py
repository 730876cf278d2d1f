import json
import struct
import weakref

import cv2
import numpy as np
import pytest
from PIL import Image

from rgbz.cli import main
from rgbz.detector import Detector
from rgbz.formats.video import Video, writing_video
from tests import miniature
from tests.export.checkpoints import THRESHOLD, checkpoint, scene


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "best.ckpt"
    made = checkpoint("rgbz")
    made.config = {"data": miniature.settings(*miniature.QUICK).data.model_dump(mode="json")}
    made.save(path)
    return path


@pytest.fixture
def predict(model, tmp_path):
    def run(source, *overrides, out=tmp_path / "out", status=0):
        keys = [f"checkpoint={model}", f"input={source}", f"out={out}", "precision=32"]
        assert main(["predict", *keys, *overrides]) == status
        return None if status else json.loads((out / "predictions.json").read_text())

    return run


def photos(folder, *names, shape=(64, 64)):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(scene(*shape)[0]).save(folder / name)
    return folder


def film(path, frames):
    with writing_video(path, 12) as add:
        for n in range(frames):
            add(miniature.sample(48, 64, 1, n).rgb)
    return path


def pictures(out):
    folder = out / "overlays"
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.jpg"))


def test_evaluate_reads_the_results_and_finds_what_it_would_itself(predict, model, tmp_path):
    data = miniature.write_set(tmp_path / "set", images=4)
    results = predict(data / "images", "score_threshold=0", "overlays=none")
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["predictions.json"]
    written = []
    for what in (f"predictions={tmp_path / 'out' / 'predictions.json'}", f"checkpoint={model}"):
        keys = [f"data.real.path={data}", "split=all", "precision=32", f"out={tmp_path / 'e'}"]
        assert main(["evaluate", what, *keys]) == 0
        written.append(json.loads((tmp_path / "e" / "predictions.json").read_text()))
    assert len(results) == 20
    for key in ("image_id", "category_id", "segmentation", "score"):
        assert [row[key] for row in written[0]] == [row[key] for row in written[1]]
    assert [row["category_id"] for row in results] == [row["category_id"] for row in written[1]]


def test_one_image_with_its_depth_is_cut_at_the_tuned_threshold(predict, model, tmp_path):
    rgb, depth = scene(200, 130)
    Image.fromarray(rgb).save(tmp_path / "a.png")
    Image.fromarray(depth).save(tmp_path / "sensor.png")
    results = predict(tmp_path / "a.png", f"depth.path={tmp_path / 'sensor.png'}")
    every = Detector.load(model, precision="32").predict(rgb, depth, threshold=0).scores
    assert 0 < len(results) < len(every)
    assert [row["score"] for row in results] == pytest.approx(every[every >= THRESHOLD])
    drawn = np.asarray(Image.open(tmp_path / "out" / "overlays" / "a.png.jpg"))
    assert drawn.shape == rgb.shape and np.abs(drawn - rgb.astype(int)).mean() > 10


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["0010.jpg", "2.jpg"], [2, 10]),
        (["01.jpg", "1.png"], ["01", "1"]),
        (["a.jpg", "b/a.jpg"], ["a.jpg", "b/a.jpg"]),
    ],
)
def test_image_ids_are_numbers_stems_or_paths_and_never_repeat(predict, tmp_path, names, ids):
    results = predict(photos(tmp_path / "in", *names), "score_threshold=0", "overlays=false")
    assert list(dict.fromkeys(row["image_id"] for row in results)) == ids


def test_overlays_do_not_collide(predict, tmp_path):
    predict(photos(tmp_path / "in", "a.jpg", "a.png", "a.png.jpg", "é b/a.tif"))
    assert pictures(tmp_path / "out") == ["a.jpg", "a.png.jpg", "a.png.jpg.jpg", "é b/a.tif.jpg"]


def test_an_out_inside_the_input_is_not_read_back(predict, tmp_path):
    folder = photos(tmp_path / "in", "a.jpg")
    before = (folder / "a.jpg").read_bytes()
    for out in (folder, folder / "first", folder / "first", folder):
        predict(folder, out=out)
        assert pictures(out) == ["a.jpg"]
    assert (folder / "a.jpg").read_bytes() == before


def test_overlays_replace_neither_inputs_nor_the_users_own_files(predict, tmp_path, capsys):
    own = photos(tmp_path / "own" / "overlays", "a.jpg")
    predict(photos(tmp_path / "in", "a.jpg"), out=own.parent, status=1)
    assert "rgbz did not write" in capsys.readouterr().err
    predict(tmp_path / "in")
    predict(tmp_path / "out" / "overlays", status=1)
    assert "would replace the input" in capsys.readouterr().err


def test_a_runs_own_predictions_are_never_replaced(predict, tmp_path, capsys):
    (tmp_path / "run.json").touch()
    predict(photos(tmp_path / "in", "a.jpg"), out=tmp_path, status=1)
    assert "run's folder" in capsys.readouterr().err


def test_corrupt_files_are_named_and_the_rest_go_on(predict, tmp_path, capsys):
    data = miniature.write_set(tmp_path / "set", images=4)
    (data / "images" / "01.png").write_bytes((data / "images" / "01.png").read_bytes()[:200])
    (data / "depth" / "02.png").write_bytes(b"")
    (data / "depth" / "03.png").unlink()
    results = predict(data, "score_threshold=0")
    assert {row["file_name"] for row in results} == {"images/00.png", "images/03.png"}
    said = capsys.readouterr().out
    assert "Skipped images/01.png" in said and "Skipped images/02.png" in said
    assert "2 images could not be read" in said and "1 image had no depth" in said


def test_a_depth_model_given_no_depth_says_so(predict, tmp_path, capsys):
    predict(photos(tmp_path / "in", "a.jpg"))
    assert "trained with depth and was given none" in capsys.readouterr().out


def test_eight_bit_depth_of_no_stated_kind_stops_the_command(predict, tmp_path, capsys):
    folder = photos(tmp_path / "in", "a.jpg", "b.jpg")
    Image.new("L", (64, 64), 9).save(folder / "b_depth.png")
    predict(folder, status=1)
    assert "depth.kind" in capsys.readouterr().err
    assert predict(folder, "depth.kind=inverse", "score_threshold=0")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("nowhere", "does not exist"),
        (".", "holds no images"),
        ("clip.mp4", "is damaged"),
        ("notes.txt", "Nothing in the input could be read"),
    ],
)
def test_bad_input_is_explained(predict, tmp_path, capfd, source, message):
    for name in ("clip.mp4", "notes.txt"):
        (tmp_path / name).write_text("words")
    predict(tmp_path / source, status=1)
    (line,) = capfd.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out" / "predictions.json").exists()


def test_a_video_gives_a_video_and_numbered_frames(predict, tmp_path):
    results = predict(film(tmp_path / "50% é.mp4", 5), "score_threshold=0")
    assert sorted({row["image_id"] for row in results}) == [0, 1, 2, 3, 4]
    drawn = Video(tmp_path / "out" / "overlays" / "50% é.mp4")
    assert drawn.fps == 12 and [frame.shape for frame in drawn] == [(48, 64, 3)] * 5


def test_a_videos_depth_is_one_map_a_frame_in_natural_order(predict, model, tmp_path, capsys):
    clip, folder = film(tmp_path / "clip.mp4", 2), tmp_path / "z"
    folder.mkdir()
    maps = [scene(48, 64)[1], scene(48, 64)[1][::-1, ::-1]]
    Image.fromarray(maps[0]).save(folder / "9.png")
    predict(clip, f"depth.path={folder}", status=1)
    assert "has 2 frames" in capsys.readouterr().err
    Image.fromarray(maps[1]).save(folder / "10.png")
    results = predict(clip, f"depth.path={folder}", "score_threshold=0")
    found = Detector.load(model, precision="32").predict(list(Video(clip)), maps, threshold=0)
    assert [row["score"] for row in results] == pytest.approx([*found[0].scores, *found[1].scores])


def test_a_frame_folder_becomes_a_video_in_natural_order(predict, tmp_path):
    (tmp_path / "walk").mkdir()
    for name, size, red in [("f2", (65, 49), 50), ("f10", (40, 80), 150), ("f11", (64, 48), 250)]:
        Image.new("RGB", size, (red, 0, 0)).save(tmp_path / "walk" / f"{name}.png")
    assert predict(tmp_path / "walk", "overlays=video", "fps=5", "score_threshold=1") == []
    drawn = Video(tmp_path / "out" / "overlays" / "walk.mp4")
    assert [frame[24, 32, 0] for frame in drawn] == pytest.approx([50, 150, 250], abs=8)
    assert drawn.fps == 5


def test_a_long_video_is_never_held_whole(predict, tmp_path, monkeypatch):
    clip, read, seen, held = film(tmp_path / "clip.mp4", 48), Video.__iter__, [], []

    def watched(video):
        for frame in read(video):
            seen.append(weakref.ref(frame))
            held.append(sum(each() is not None for each in seen))
            yield frame

    monkeypatch.setattr(Video, "__iter__", watched)
    predict(clip, "score_threshold=1")
    assert len(held) == 48 and max(held) < 40


def test_videos_and_phone_formats_in_a_folder_are_not_dropped_in_silence(predict, tmp_path, capsys):
    folder = photos(tmp_path / "in", "day/a.jpg")
    (folder / "day" / "b.HEIC").touch()
    (folder / "day" / "c.MOV").touch()
    predict(folder)
    said = capsys.readouterr().out
    assert "b.HEIC. Convert" in said and "c.MOV. Give a video by itself" in said


def test_a_video_that_is_cut_short_is_read_as_far_as_it_goes(predict, tmp_path, capsys):
    clip = tmp_path / "clip.avi"
    writer = cv2.VideoWriter(str(clip), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48))
    for n in range(12):
        writer.write(miniature.sample(48, 64, 1, n).rgb)
    writer.release()
    clip.write_bytes(clip.read_bytes()[:-5000])
    frames = {row["image_id"] for row in predict(clip, "score_threshold=0")}
    assert 0 < len(frames) < 12
    assert "states 12 frames, so it may be damaged" in capsys.readouterr().out


def test_a_phones_video_is_turned_upright(tmp_path):
    clip = film(tmp_path / "clip.mp4", 1)
    (stored,) = Video(clip)
    data = bytearray(clip.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)  # a quarter turn
    clip.write_bytes(data)
    np.testing.assert_array_equal(*Video(clip), np.rot90(stored, -1))
