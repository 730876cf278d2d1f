import json
from pathlib import Path

import numpy as np
import pytest
import yaml

from rgbz.cli import main
from rgbz.commands.render import Config
from rgbz.formats.images import read_rgb, write_image
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings


@pytest.fixture
def photos(tmp_path):
    """A YOLO set whose training photos are wide and whose others are tall."""
    for split, size in (("train", (40, 80)), ("val", (80, 40)), ("test", (80, 40))):
        folder = tmp_path / "real" / split
        write_image(folder / "images" / f"{split}.jpg", np.zeros((*size, 3), np.uint8))
        (folder / "labels").mkdir()
        (folder / "labels" / f"{split}.txt").write_text("0 0.5 0.5 0.3 0.3\n")
    (tmp_path / "real" / "data.yaml").write_text(
        "train: train/images\nval: val/images\ntest: test/images\nnames: [bird]\n"
    )
    return tmp_path / "real"


def test_the_yaml_and_the_settings_have_the_same_defaults():
    keys = yaml.safe_load((Path(__file__).parents[2] / "conf" / "render.yaml").read_bytes())
    assert Config(**keys) == Config(out="outputs/render")


@pytest.mark.parametrize("scene", ["rig", "world"])
def test_render_writes_a_set_that_reads_back_with_depth_groups_and_a_sheet(scene, tmp_path):
    assert main(["render", f"scene={scene}", "count=2", "size=64", f"out={tmp_path}"]) == 0
    source = read_source(ReadSettings(path=str(tmp_path)))
    assert len(source.records) == 2 and not source.problems
    assert all(record.depth and scene in record.group for record in source.records)
    assert read_rgb(tmp_path / "contact_sheet.jpg").std() > 10


def test_like_takes_classes_and_shapes_from_the_training_split_alone(photos, tmp_path):
    keys = [f"like.path={photos}", "like.rename={bird:eagle}", "count=9", "size=64"]
    assert main(["render", *keys, f"out={tmp_path / 'out'}"]) == 0
    coco = json.loads((tmp_path / "out" / "annotations.json").read_text())
    assert [category["name"] for category in coco["categories"]] == ["eagle"]
    assert {(image["height"], image["width"]) for image in coco["images"]} == {(32, 64)}


def test_photos_of_no_renderable_class_suggest_rename(photos, tmp_path, capsys):
    assert main(["render", f"like.path={photos}", f"out={tmp_path / 'out'}"]) != 0
    assert "like.rename" in capsys.readouterr().err
