import csv
import json
import os

import numpy as np
import pytest
from PIL import Image

from rgbz.cli import main
from tests.formats.miniature import Picture, expected, read, save, understood, write

RAMP = np.tile(np.arange(1000, 1640, 10, dtype=np.uint16), (48, 1))


@pytest.fixture
def inspect(tmp_path):
    """Inspect `tmp_path/set`, and return the images by stem and the problems by file name."""

    def inspect(*overrides):
        out = tmp_path / "out"
        assert main(["inspect", f"path={tmp_path / 'set'}", f"out={out}", *overrides]) == 0
        images = json.loads((out / "annotations.json").read_text())["images"]
        with (out / "problems.csv").open(encoding="utf-8") as file:
            problems = {(os.path.split(r["file"])[1], r["problem"]) for r in csv.DictReader(file)}
        return {image["file_name"].rsplit("/", 1)[-1][:-4]: image for image in images}, problems

    return inspect


def test_a_clean_set_is_counted_drawn_and_converted(tmp_path, inspect, capsys):
    write("voc", tmp_path / "set")
    assert inspect("size=32")[1] == set()
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["train", "2", "2", "0", "0", "1", "0", "-"] in lines
    # At half size the three smaller objects are 9.8, 12 and 8 px across.
    assert "3 of 4 objects are too small" in (tmp_path / "out" / "summary.txt").read_text()
    assert min(Image.open(tmp_path / "out" / "contact_sheet.png").size) > 300
    assert understood(read(tmp_path / "out")) == expected()


def test_depth_is_measured_for_the_images_that_have_it(tmp_path, inspect):
    holed = RAMP.copy()
    holed[:12] = 0
    save(write("yolo", tmp_path / "set") / "train/depth/a.png", holed)
    images, _ = inspect("depth.scale=0.002")
    figures = [images["a"][key] for key in ("depth_min", "depth_max", "depth_missing")]
    assert figures == pytest.approx([2, 3.26, 0.25])
    assert "depth_min" not in images["b"]


def test_every_problem_is_listed_with_its_file_and_the_status_is_zero(tmp_path, inspect, capsys):
    box = [("cat", (50, 10, 90, 20))]
    pictures = [Picture(stem, "train", box if stem == "a" else []) for stem in "abcdefg"]
    root = write("coco", tmp_path / "set", [*pictures, Picture("copy", "test", [], (24, 32))])
    (root / "train/b.jpg").unlink()
    save(root / "train/c.jpg", b"")
    Image.open(root / "train/a.jpg").resize((32, 24)).save(root / "test/copy.jpg", quality=90)
    save(root / "depth/train/a.png", RAMP)
    save(root / "depth/train/d.png", np.full((48, 64), 900, np.uint16))
    save(root / "depth/train/e.png", np.where(RAMP > 1300, 900, 0).astype(np.uint16))
    save(root / "depth/train/f.png", RAMP * 0)
    save(root / "depth/train/g.png", b"")
    images, problems = inspect()
    assert set(images) == {"a", "d", "e", "f", "g", "copy"}
    assert problems == {
        ("instances_train.json", "box partly outside the image, clipped"),
        ("b.jpg", "missing image"),
        ("c.jpg", "corrupt image"),
        ("copy.jpg", "same picture in two splits"),
        ("copy.jpg", "image without depth"),
        ("d.png", "flat depth"),
        ("e.png", "binarised depth"),
        ("f.png", "depth that is all missing"),
        ("g.png", "unusable depth"),
    }
    printed = capsys.readouterr().out
    assert all(name in printed and kind in printed for name, kind in problems)


def test_damage_that_only_decoding_shows_is_found(tmp_path, inspect):
    path = write("yolo", tmp_path / "set", [Picture(s, "train", [], suffix=".png") for s in "ab"])
    data = (path := path / "train/images/a.png").read_bytes()
    save(path, data[:60] + bytes(200) + data[260:])
    images, problems = inspect()
    assert (set(images), problems) == ({"b"}, {("a.png", "corrupt image")})


def test_made_splits_keep_groups_whole_and_limit_cuts_only_training(tmp_path, inspect):
    write("labelme", tmp_path / "set", [Picture(f"{i // 3}_{i}", None, []) for i in range(18)])
    images, _ = inspect(r"groups=^\d+")
    placed = {(image["group"], image["split"]) for image in images.values()}
    assert sorted(split for _, split in placed) == ["test", *["train"] * 4, "val"]
    assert len(inspect(r"groups=^\d+", "limit=2")[0]) == 2 + 3 + 3


def test_a_converted_set_keeps_its_made_splits_until_it_is_given_groups(tmp_path, inspect):
    write("labelme", tmp_path / "set", [Picture(f"{i // 3}_{i}", None, []) for i in range(18)])
    images, _ = inspect()
    assert [r.split for r in read(tmp_path / "out").records] == [
        i["split"] for i in images.values()
    ]
    assert {r.split for r in read(tmp_path / "out", groups=r"^\d+").records} == {None}


def test_a_group_that_the_sets_own_splits_divide_is_listed(tmp_path, inspect):
    write("yolo", tmp_path / "set")
    assert {kind for _, kind in inspect("groups=jpg")[1]} == {"group in two splits"}


def test_labels_without_any_images_are_still_converted(tmp_path, inspect):
    for image in list(write("coco", tmp_path / "set").rglob("*.jpg")):
        image.unlink()
    images, problems = inspect()
    assert (len(images), {kind for _, kind in problems}) == (4, {"missing image"})


def test_a_sets_own_labels_are_never_overwritten(tmp_path, capsys):
    labels = write("coco", tmp_path) / "annotations" / "instances_val.json"
    before = labels.rename(tmp_path / "annotations.json").read_bytes()
    assert main(["inspect", f"path={tmp_path}", f"out={tmp_path}"]) == 1
    assert "Choose another out" in capsys.readouterr().err
    assert (tmp_path / "annotations.json").read_bytes() == before


def test_an_image_whose_label_file_is_malformed_is_not_called_unlabelled(tmp_path, inspect):
    next(write("yolo", tmp_path / "set").rglob("a.txt")).write_text("0 0.5 x")
    assert inspect()[1] == {
        ("a.txt", "unreadable label file"),
        ("a.jpg", "image whose labels cannot be read, left out"),
    }


@pytest.mark.parametrize(("keys", "unitless"), [((), True), (["depth.scale=0.01"], False)])
def test_depth_without_a_unit_is_not_passed_off_as_metres(
    tmp_path, inspect, capsys, keys, unitless
):
    save(write("yolo", tmp_path / "set") / "train/depth/a.png", (RAMP // 10).astype(np.uint8))
    inspect("depth.kind=nearness", *keys)
    assert ("have no unit" in capsys.readouterr().out) == unitless
