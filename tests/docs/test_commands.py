"""Every command that the docs show, run as it is printed but at a small size."""

import os
import re
import shlex
import shutil
import tomllib
from functools import cache

import pytest
import timm
import torch
from safetensors.torch import save_file
from torchvision.models.detection import maskrcnn_resnet50_fpn

from rgbz.cli import main
from tests.docs import workspace
from tests.docs.shown import PAGES, ROOT, commands
from tests.labelling import tiny_models

RENDERS = ["data.size=64", "data.stand_in_images=6", "data.rig.count=2", "data.world.count=1"]
# These take the place of a command's own values...
SIZES = {
    "train": [
        *(*RENDERS, "seed=0", "trainer.max_steps=2", "trainer.validations=1", "data.batch_size=2"),
        *("recipe.width=16", "recipe.rois=16", "recipe.mask_rois=2", "recipe.detections=4"),
        "recipe.test_proposals.per_image=16",
    ],
    "render": ["count=1", "size=64", "workers=1"],
    "gap": [*RENDERS, "vae.steps=2", "vae.width=4", "draws=8", "map_points=0"],
    "probe": ["limit=2", "pictures=1"],
}
# ...and these are added where it has none.
QUICKER = {
    "train": ["backbone=r18", "init=imagenet", "logger=none"],
    "gap": ["select.least_pixels=1", "logger=none"],
    "probe": ["logger=none"],
}
EXTRAS = {"gap": "transformers", "label": "transformers", "format=onnx": "onnx"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    workspace.fill(folder)
    return folder


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    """Gives, for a published model's name, random weights in the same layout."""
    folder = tmp_path_factory.mktemp("models")
    tiny = {
        "sam2": tiny_models.save_sam,
        "Depth-Anything": tiny_models.save_depth_anything,
        "dinov2": tiny_models.save_dinov2,
    }

    @cache
    def weights(name):
        if resnet := re.fullmatch(r"timm/(\w+)\.a1_in1k", name):
            file = folder / f"{resnet[1]}.safetensors"
            save_file(timm.create_model(resnet[1]).state_dict(), file)
            return file
        if "maskrcnn" in name:
            model = maskrcnn_resnet50_fpn(weights_backbone=None)
            torch.save(model.state_dict(), folder / "coco.pth")
            return folder / "coco.pth"
        (kind,) = (kind for kind in tiny if kind in name)
        return tiny[kind](folder / kind)

    return weights


def shrunk(command, arguments):
    """Slurm's keys are checked apart, and its jobs run here."""
    own = {each.partition("=")[0]: each for each in arguments if not each.startswith("hydra")}
    sizes, quicker = (
        {each.partition("=")[0]: each for each in table.get(command, ())}
        for table in (SIZES, QUICKER)
    )
    if "experiment=backbones" in arguments:
        del quicker["backbone"]
    launched = ["-m"] * (len(own) < len(arguments))
    return [command, *(quicker | own | sizes).values(), *launched]


@pytest.mark.parametrize("page", [page for page in PAGES if "rgbz " in "".join(commands(page))])
def test_a_pages_commands_run_in_order(page, files, download, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here", copy_function=os.link))
    monkeypatch.setattr("rgbz.model.pretrained._download", download)
    monkeypatch.setattr("rgbz.labelling.hub._locate", download)
    monkeypatch.setattr("rgbz.commands.evaluate._COCO", ["recipe=torchvision", "data.size=64"])
    if page != "README.md":
        monkeypatch.setattr("rgbz.commands.train.report_on", lambda *_: None)
    for line in commands(page):
        program, command, *arguments = shlex.split(line.replace("python train.py", "rgbz train"))
        if program != "rgbz":
            continue
        for word in {command, *arguments} & EXTRAS.keys():
            pytest.importorskip(EXTRAS[word])
        if launcher := [each for each in arguments if each.startswith("hydra")]:
            pytest.importorskip("submitit")
            assert main([command, *launcher, "--cfg", "hydra"]) == 0, line
        assert main(shrunk(command, arguments)) == 0, f"{line}\n{capsys.readouterr().err}"


@pytest.mark.parametrize(
    "line", sorted({line for page in PAGES for line in commands(page)}), ids=str
)
def test_a_command_names_what_exists_and_means_the_same_in_any_shell(line):
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", line)
    assert not set(unquoted) & set("[]{}()*?"), "bash or zsh would expand this"
    match shlex.split(line):
        case ["make", target, *_]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        case ["pip", "install", *_, wanted]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
            assert set(re.findall(r"\[(\w+)]", wanted)) <= set(project["optional-dependencies"])
        case ["python", "-m", module, *_]:
            assert (ROOT / f"{module.replace('.', '/')}.py").is_file()
        case ["python", script, *_]:
            assert (ROOT / script).is_file()
        case [program, *_]:
            assert program == "rgbz"
