import shutil

import pytest

from rgbz.errors import UserError
from tests.formats.miniature import expected, kinds, photo, read, save, understood, write

NAMES = "names: [cat, dog]\n"


def boxes(source):
    return understood(source)[2][3]


@pytest.mark.parametrize(
    "config",
    [
        "path: /content/drive/pets\ntrain: train/images\nval: val/images\ntest:\n" + NAMES,
        "train: D:\\pets\\train\\images\nval: [/home/me/pets/val/images/]\n" + NAMES,
        "train: train\nval: ./val\ntest: null\nnames:\n  1: dog\n  0: cat\n",
        "train: train\rnames: [cat, dog]\r",
        "nc: 2\nnames:\n- cat\n- dog\ndownload: |\n  import os\n",
    ],
)
def test_data_yaml_is_understood_however_its_paths_are_written(tmp_path, config):
    save(write("yolo", tmp_path) / "data.yaml", config)
    for path in (tmp_path, tmp_path / "data.yaml"):
        source = read(path)
        assert (understood(source), source.problems) == (expected(), [])


def test_a_copied_set_reads_its_own_files_and_not_the_originals(tmp_path):
    save(write("yolo", tmp_path / "a") / "data.yaml", f"path: {tmp_path}/a\ntrain: train\n{NAMES}")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    images = [record.image for record in read(tmp_path / "b" / "data.yaml").records]
    assert all(image.is_relative_to(tmp_path / "b") for image in images)


def test_data_yaml_may_lie_away_from_the_data(tmp_path):
    (write("yolo", tmp_path / "pets") / "data.yaml").unlink()
    config = save(tmp_path / "configs" / "pets.yaml", f"path: ../pets\ntrain: train\n{NAMES}")
    assert understood(read(config)) == expected()


def test_data_yaml_outranks_the_folders_names(tmp_path):
    save(write("yolo", tmp_path) / "data.yaml", f"train: [train, val]\nval: test\n{NAMES}")
    assert [row[1] for row in understood(read(tmp_path))] == ["train", "train", "train", "val"]


def test_a_folder_named_for_training_and_validation_is_only_trained_on(tmp_path):
    save(write("yolo", tmp_path) / "data.yaml", f"train: train\nval: train\n{NAMES}")
    source = read(tmp_path)
    assert understood(source) == expected()
    assert kinds(source) == ["image listed in two splits, kept in one"] * 2


def test_class_names_stay_text(tmp_path):
    save(write("yolo", tmp_path) / "data.yaml", "names: [no, 007]")
    assert read(tmp_path).classes == ("no", "007")


def test_one_split_alone_takes_its_names_from_above(tmp_path):
    source = read(write("yolo", tmp_path) / "val")
    assert (source.classes, source.records[0].split) == (("cat", "dog"), None)


@pytest.mark.parametrize("name", ["classes.txt", "train/labels/classes.txt", "val/_darknet.labels"])
def test_names_may_be_a_list(tmp_path, name):
    (write("yolo", tmp_path) / "data.yaml").unlink()
    save(tmp_path / name, "cat\ndog\n")
    source = read(tmp_path)
    assert (understood(source), source.problems) == (expected(), [])


def test_a_sets_own_names_outrank_a_data_yaml_above_it(tmp_path):
    save(tmp_path / "data.yaml", "names: [eel, owl]")
    assert read(write("darknet", tmp_path / "train")).classes == ("cat", "dog")


def test_without_names_classes_are_numbers_that_can_be_renamed(tmp_path):
    (write("yolo", tmp_path) / "data.yaml").unlink()
    assert kinds(read(tmp_path)) == ["classes have only numbers"]
    assert understood(read(tmp_path, rename={"0": "cat", "1": "dog"})) == expected()


def test_an_image_without_a_label_file_has_no_objects(tmp_path):
    (write("yolo", tmp_path) / "train/labels/b.txt").unlink()
    source = read(tmp_path)
    assert understood(source) == expected()
    assert kinds(source) == ["image without a label file, kept as having no objects"]


@pytest.mark.parametrize(
    "line",
    ["1.0\t0.25  5e-1 .25 0.5  ", "1 0.25 0.5 0.25 0.5 0.93", "1 .125 .25 .375 .25 .375 .75 0.93"],
)
def test_lines_may_have_tabs_exponents_or_a_confidence(tmp_path, line):
    save(write("yolo", tmp_path) / "val/labels/c.txt", f"\n{line}\n")
    assert boxes(read(tmp_path)) == [("dog", (4, 16, 12, 48))]


def test_keypoints_are_not_taken_for_a_polygon(tmp_path):
    save(write("yolo", tmp_path) / "val/labels/c.txt", "1 .25 .5 .25 .5 .1 .1 2 .9 .9 2")
    save(tmp_path / "data.yaml", f"kpt_shape: [2, 3]\n{NAMES}")
    assert boxes(read(tmp_path)) == [("dog", (4, 16, 12, 48))]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 0,25 0,5 0,25 0,5", "points for decimals"),
        ("1 0.25 0.5 0.25", "a box or a polygon"),
        ("2 0.25 0.5 0.25 0.5", "class 2, which has no name"),
        ("1 8 32 8 32", "in pixels"),
    ],
)
def test_a_line_that_cannot_be_trusted_is_named(tmp_path, line, message):
    save(write("yolo", tmp_path) / "val/labels/c.txt", f"0 .5 .5 .1 .1\n{line}\n")
    with pytest.raises(UserError, match=rf"c\.txt .*line 2.*{message}"):
        read(tmp_path)


def test_a_label_that_fits_two_images_names_both(tmp_path):
    photo(write("yolo", tmp_path) / "val/images/c.png")
    with pytest.raises(UserError, match=r"fits both .*c\.jpg and .*c\.png"):
        read(tmp_path)


@pytest.mark.parametrize("stale", ["D:\\pets\\images", "/home/me/pets/images"])
@pytest.mark.parametrize("path", ["", "data.yaml"])
def test_a_stale_path_to_the_only_folder_of_images_finds_it(tmp_path, stale, path):
    photo(tmp_path / "images" / "a.jpg")
    save(tmp_path / "labels" / "a.txt", "0 0.5 0.5 0.5 0.5")
    save(tmp_path / "data.yaml", f"train: {stale}\n{NAMES}")
    source = read(tmp_path / path)
    assert [(record.name, record.split) for record in source.records] == [("images/a.jpg", "train")]
    assert not source.problems
