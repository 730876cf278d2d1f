import json
from dataclasses import replace

import numpy as np
import pytest
import wandb
from PIL import Image

from rgbz.training import tracking
from rgbz.training.run_folder import SourceUse
from tests import miniature
from tests.training.recorded import Recorded


@pytest.fixture
def stranger(monkeypatch, tmp_path):
    """Someone who has never logged in."""
    for name in ("WANDB_MODE", "WANDB_API_KEY", "NETRC"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(tracking.Path, "home", lambda: tmp_path)
    return tmp_path


def test_wandb_is_online_only_after_a_login(stranger):
    assert tracking._modes(miniature.settings().logger) == ["offline"]
    (stranger / ".netrc").write_text("machine api.wandb.ai\n  login user\n  password 123\n")
    assert tracking._modes(miniature.settings().logger) == ["online", "offline"]
    assert tracking._modes(miniature.settings("logger.mode=offline").logger) == ["offline"]


class FakeRun:
    def __init__(self, mode):
        self.mode, self.logged, self.exit_code = mode, [], None

    def define_metric(self, *_, **__):
        pass

    def log(self, values):
        self.logged.append(values)

    def finish(self, exit_code):
        self.exit_code = exit_code


@pytest.mark.parametrize(("allowed", "sent"), [("false", 0), ("true", 1)])
def test_pictures_go_online_only_when_allowed(stranger, monkeypatch, allowed, sent):
    monkeypatch.setenv("WANDB_API_KEY", "x")
    monkeypatch.setattr(wandb, "init", lambda mode, **_: FakeRun(mode))
    sample, logger = (
        miniature.sample(32, 32, 1),
        miniature.settings(f"logger.pictures={allowed}").logger,
    )
    with tracking.tracking(logger, stranger, "group", {}) as tracker:
        tracker.overlays("overlays", {"a.png": (sample, sample.instances)})
    assert (tracker.run.mode, len(tracker.run.logged), tracker.run.exit_code) == ("online", sent, 0)


def test_an_outage_falls_back_to_the_disk_and_a_failed_job_is_closed_as_failed(
    stranger, monkeypatch, capsys
):
    held = []

    def init(mode, id, **_):
        assert id not in held
        held.append(id)
        if mode == "online":
            raise wandb.errors.CommError("no route")
        return FakeRun(mode)

    monkeypatch.setenv("WANDB_API_KEY", "x")
    monkeypatch.setattr(wandb, "init", init)
    run = tracking.tracking(miniature.settings().logger, stranger, "group", {})
    with pytest.raises(KeyError), run as tracker:
        monkeypatch.setattr(tracker.run, "log", lambda _: 1 / 0)
        tracker.log({"step": 1})
        tracker.log({"step": 2})
        raise KeyError
    assert (tracker.run.mode, tracker.run.exit_code) == ("offline", 1)
    assert capsys.readouterr().out.count("division by zero") == 1
    assert not tracker.pictures


def test_the_end_of_a_run_does_not_wait_out_an_outage(stranger, monkeypatch):
    asked = {}
    monkeypatch.setattr(wandb, "init", lambda mode, **keys: asked.update(keys) or FakeRun(mode))
    with tracking.tracking(miniature.settings().logger, stranger, "group", {}):
        assert 0 < asked["settings"].finish_timeout <= 300


def test_tables_stop_once_one_has_waited_in_vain_and_figures_go_on(stranger, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", "x")
    monkeypatch.setattr(wandb, "init", lambda mode, **_: FakeRun(mode))
    monkeypatch.setattr(tracking, "monotonic", iter([0, 1, 1, 20]).__next__)
    with tracking.tracking(miniature.settings().logger, stranger, "group", {}) as tracker:
        for name in ("quick", "slow", "dropped"):
            tracker.table(name, [{"a": 1}])
        tracker.log({"step": 1})
    assert [key for values in tracker.run.logged for key in values] == ["quick", "slow", "step"]


def test_an_offline_run_records_shares_and_overlays_with_layers_to_toggle(stranger):
    sample = miniature.sample(32, 48, 2)
    found = replace(sample.instances[1], scores=np.array([0.75]))
    with tracking.tracking(miniature.settings().logger, stranger, "group", {}) as tracker:
        tracker.shares({"real": SourceUse(images=5, share=0.25, realised=0.26)})
        tracker.overlays("overlays", {"a.png": (sample, found)})

    run = Recorded(stranger)
    assert run.logged["share/real"] == 0.26
    assert run.table("sources") == [
        {"source": "real", "images": 5, "share": 0.25, "realised": 0.26}
    ]
    for layer, objects in (("truth", sample.instances), ("prediction", found)):
        boxes = json.loads(run.file(f"overlays/0.boxes.{layer}").read_bytes())
        drawn = boxes["box_data"]
        assert [boxes["class_labels"][str(box["class_id"])] for box in drawn] == objects.names
        corners = [[box["position"][k] for k in ("minX", "minY", "maxX", "maxY")] for box in drawn]
        assert corners == objects.boxes.tolist()
        classes = np.asarray(Image.open(run.file(f"overlays/0.masks.{layer}")))
        for label, mask in zip(objects.labels, objects.masks, strict=True):
            assert ((classes == label + 1) == mask.array()).all()
    assert drawn[0]["scores"] == {"score": 0.75}


def test_seeds_share_an_arm_and_other_settings_do_not():
    def arm(*overrides):
        return tracking.arm_of(
            miniature.settings(*overrides), dict(o.split("=") for o in overrides)
        )

    assert arm("backbone=r18", "seed=0") == arm("backbone=r18", "seed=1", "logger=none", "out=x")
    assert arm("backbone=r18", "seed=0").startswith("backbone=r18 #")
    assert tracking.arm_of(miniature.settings("backbone=r18"), {}) != arm()
