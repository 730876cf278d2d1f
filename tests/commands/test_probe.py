import json
import re
import shutil

import pytest
import torch

from rgbz.checkpoint import Checkpoint
from rgbz.cli import main
from tests import miniature
from tests.training.recorded import Recorded

QUICK = ["noise=[0.5]", "pictures=1", "precision=32", "logger=none"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return miniature.write_set(tmp_path_factory.mktemp("probe") / "set é", images=4)


def checkpoint(data, channels):
    settings = miniature.settings(*miniature.QUICK, f"data.channels={channels}")
    model = miniature.model(channels, recipe="tuned")
    if channels == "rgbz":
        torch.nn.init.normal_(model.backbone.depth_filter, std=0.1)
    Checkpoint(
        architecture=model.architecture.model_copy(
            update={"recipe": model.architecture.recipe.model_copy(update={"detections": 3})}
        ),
        preprocessing=settings.data.preprocessing,
        state_dict=model.state_dict(),
        thresholds={"box": 0.1, "mask": 0.1},
        config=settings.model_dump(mode="json"),
    ).save(path := data.parent / f"{channels}.ckpt")
    return f"checkpoint={path}"


@pytest.fixture(scope="module")
def rgbz_model(data):
    return checkpoint(data, "rgbz")


def figures_in(out):
    return json.loads((out / "probe.json").read_bytes())


def test_it_writes_a_whole_page_logs_it_and_ends_on_the_verdict(data, rgbz_model, tmp_path, capsys):
    arguments = [rgbz_model, f"data.real.path={data}", f"out={tmp_path}", *QUICK[:-1]]
    assert main(["probe", *arguments]) == 0

    figures = figures_in(tmp_path)
    assert capsys.readouterr().out.splitlines()[-1] == figures["sentence"]
    for stage in ("stem", "layer1", "layer2", "layer3", "layer4"):
        assert 0 < figures[f"activation/{stage}/on_objects"] < 1
    links = re.findall(r'(?:src|href)="(.{1,10})', (tmp_path / "probe.html").read_text("utf-8"))
    assert links.count("data:image") == 6
    assert all(link.startswith(("data:", "#")) for link in links)
    run = Recorded(tmp_path)
    assert run.logged["probe/depth_swapped/mask/AP"] == figures["depth_swapped/mask/AP"]
    assert run.file("probe/swap_1").is_file()


def test_images_need_no_labels(data, rgbz_model, tmp_path):
    shutil.copytree(data, tmp_path / "bare", ignore=shutil.ignore_patterns("*.json"))
    arguments = [rgbz_model, f"data.real.path={tmp_path / 'bare'}", f"out={tmp_path}", "limit=2"]
    assert main(["probe", *arguments, *QUICK, "pictures=0"]) == 0
    figures = figures_in(tmp_path)
    assert figures["verdict"] == "reacts to depth"
    assert figures["depth_blanked/box/AP"] < figures["intact/box/AP"]


def test_a_colour_model_can_be_probed_on_one_image(data, tmp_path):
    image = f"data.real.path={data / 'images' / '01.png'}"
    assert main(["probe", checkpoint(data, "rgb"), image, f"out={tmp_path}", *QUICK]) == 0
    assert figures_in(tmp_path)["verdict"] == "takes no depth"


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("noise=[-1]", "noise"),
        ("data.real.path={out}/none.jpg", "does not exist"),
        ("data.real.path={out}", "holds no images"),
    ],
)
def test_bad_input_gets_one_message(rgbz_model, tmp_path, capsys, argument, message):
    argument = argument.replace("{out}", str(tmp_path))
    assert main(["probe", rgbz_model, argument, f"out={tmp_path}"]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
