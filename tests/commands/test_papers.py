"""The papers' own presets, shrunk until a few steps take seconds."""

import yaml

from rgbz.cli import main
from tests.commands.test_train import rows, runs
from tests.formats.miniature import save, stanford_frame
from tests.formats.test_stanford import LABELS, room

SHRUNK = [
    *("backbone=r18", "init=random", "data.size=64", "data.batch_size=2", "recipe.width=16"),
    *("recipe.rois=16", "recipe.detections=4", "recipe.test_proposals.per_image=16"),
    *("trainer.validations=1", "logger=none"),
]


def only_run(tmp_path, monkeypatch, *arguments):
    monkeypatch.setattr("rgbz.commands.train.report_on", lambda *_: None)
    assert main(["train", *SHRUNK, *arguments, f"out={tmp_path / 'out'}"]) == 0
    (run,) = runs(tmp_path / "out")
    return run, yaml.safe_load(run.config.read_text())


def test_dales_preset_trains_on_his_three_sources_in_his_proportions(tmp_path, monkeypatch):
    few = ["data.stand_in_images=5", "data.rig.count=3", "data.world.count=1", "seed=0"]
    named = ["experiment=dale", "freeze=none", "trainer.max_steps=3", *few]
    run, config = only_run(tmp_path, monkeypatch, *named)
    shares = {name: round(use.share * 10_616) for name, use in run.info().sources.items()}
    assert shares == {"real": 500, "rig": 8640, "world": 1476}
    assert (run.info().steps, config["optimiser"]["name"]) == (3, "sgd")


def test_badruswamys_preset_goes_through_his_three_stages_on_2d3ds(tmp_path, monkeypatch):
    save(tmp_path / "set/assets/semantic_labels.json", LABELS)
    for camera, area in enumerate(["3", "3", "5a", "5a", "1"]):
        stanford_frame(tmp_path / "set", area, camera, 0, room(40 + 4 * camera))
    named = ["experiment=badruswamy", f"data.real.path={tmp_path / 'set'}", "trainer.max_steps=6"]
    run, config = only_run(tmp_path, monkeypatch, *named)
    stages = [(row["stage"], row["step"]) for row in rows(run.history)]
    assert stages == [("1", "4"), ("2", "5"), ("3", "6")]
    assert (len(run.info().classes), run.info().sources["real"].images) == (12, 2)
    assert {"name": "sgd", "decay": "plateau", "clip": 5}.items() <= config["optimiser"].items()
