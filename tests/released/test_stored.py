"""What each release wrote must open in every later one.

Each folder here holds a release's own output, never edited but to make its paths relative: a
rendered set, a run on it, and that run's checkpoint with the shape of each weight in its place.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest
import torch

from rgbz.checkpoint import Checkpoint
from rgbz.cli import main
from rgbz.formats.pixels import load_sample
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from tests import miniature


@pytest.fixture(params=sorted(file.parent for file in Path(__file__).parent.glob("*/run")))
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    return json.loads(Path("checkpoint.json").read_text())


def test_a_rendered_set_opens_with_every_mask_and_its_depth(stored):
    written = json.loads(Path("renders/annotations.json").read_text())["annotations"]
    source = read_source(ReadSettings(path="renders"))
    samples = [load_sample(record) for record in source.records]
    found = [(sample, mask) for sample in samples for mask in sample.instances.masks]
    assert not source.problems
    assert sorted(mask.area for _, mask in found) == sorted(each["area"] for each in written)
    assert all((sample.depth[mask.array()] > 0).all() for sample, mask in found)


def test_a_run_is_reported_with_its_own_figures(stored):
    assert main(["report", "runs=run", "out=report"]) == 0
    (row,) = csv.DictReader(Path("report/results.csv").read_text().splitlines())
    assert float(row["box/AP50"]) == json.loads(Path("run/metrics.json").read_text())["box/AP50"]


def test_a_checkpoint_is_evaluated_exported_and_trained_from(stored):
    weights = {name: torch.ones(shape) / 100 for name, shape in stored["state_dict"].items()}
    torch.save({**stored, "state_dict": weights}, "run/best.ckpt")
    loaded = Checkpoint.load("run")
    assert loaded.thresholds == stored["thresholds"]
    assert loaded.preprocessing.depth_centred == (stored["rgbz_format"] >= 3)
    assert loaded.model().state_dict().keys() == weights.keys()
    assert main(["evaluate", "checkpoint=run", "out=scored"]) == 0
    assert main(["export", "checkpoint=run", "format=torchvision", "out=exported"]) == 0
    again = ["data.real.path=renders", "init.path=run", "trainer.max_steps=1", "out=again"]
    assert main(["train", *miniature.QUICK, *again]) == 0
