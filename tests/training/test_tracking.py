import pytest
import wandb

from rgbz.training import tracking
from tests import miniature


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
    stranger, monkeypatch
):
    def init(mode, **_):
        if mode == "online":
            raise wandb.errors.CommError("no route")
        return FakeRun(mode)

    monkeypatch.setenv("WANDB_API_KEY", "x")
    monkeypatch.setattr(wandb, "init", init)
    run = tracking.tracking(miniature.settings().logger, stranger, "group", {})
    with pytest.raises(KeyError), run as tracker:
        monkeypatch.setattr(tracker.run, "log", lambda _: 1 / 0)
        tracker.log({"step": 1})
        raise KeyError
    assert (tracker.run.mode, tracker.run.exit_code) == ("offline", 1)
