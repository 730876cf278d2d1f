import json

import pytest
import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn

from rgbz.detector import Detector
from rgbz.export.stock import stock_weights, write_torchvision
from tests.export import examples
from tests.export.checkpoints import THRESHOLD, assert_same, checkpoint, scene


@pytest.mark.parametrize(
    "keys",
    [
        {"channels": "rgb", "resnet": "resnet34", "frozen_norm": False},
        {"channels": "rgbz", "masked": ("disc",), "centred": False},
        {"channels": "rgbz", "recipe": "tuned"},
        {"channels": "rgbz", "resnet": "resnet50", "depth_range": (1.0, 2.5), "norm_eps": 0.05},
        {"channels": "rgb", "resnet": "resnet101", "norm_eps": 0},
    ],
    ids=lambda keys: "-".join(map(str, keys.values())),
)
def test_the_manuals_torchvision_lines_find_what_rgbz_finds(tmp_path, keys):
    made = checkpoint(**keys)
    made.thresholds = {"box": 0.03}
    write_torchvision(made, tmp_path / "model.pt")
    detector = Detector(made, "cpu", "32")
    load, detect = examples.blocks("torchvision")
    assert "rgbz." not in load + detect
    names = examples.run(load, tmp_path, *scene(8, 8))
    for shape in [(30, 200), (151, 97), (33, 45)]:
        examples.run(detect, tmp_path, *scene(*shape), names)
        found = detector.predict(tmp_path / "photo.jpg", tmp_path / "depth.png")
        assert len(found)
        assert_same(found, *(names[key].numpy() for key in ("boxes", "labels", "scores", "masks")))
        assert names["names"] == found.names


def test_torchvisions_own_builder_takes_an_r50_export():
    with torch.device("meta"):
        model = maskrcnn_resnet50_fpn(weights_backbone=None, num_classes=3)
    narrow = checkpoint(resnet="resnet50", recipe="tuned")
    keys = model.load_state_dict(stock_weights(narrow), assign=True)
    assert not keys.missing_keys and not keys.unexpected_keys


def test_the_card_carries_classes_and_caveats_but_no_paths(tmp_path):
    made = checkpoint(masked=("disc",))
    made.notes, made.config = ["A stand-in."], {"data": {"real": {"path": "/private/photos"}}}
    text = write_torchvision(made, tmp_path / "model.pt")[1].read_text()
    card = json.loads(text)
    assert (card["classes"], card["classes_with_masks"]) == (["square", "disc"], ["disc"])
    assert card["category_ids"] == {"square": 7, "disc": 90}
    assert (card["threshold"], card["notes"]) == (THRESHOLD, ["A stand-in."])
    assert "private" not in text
