from pathlib import Path

import pytest
import torch

from rgbz.checkpoint import Checkpoint
from rgbz.errors import UserError
from rgbz.formats.settings import DepthSettings
from tests.export.checkpoints import checkpoint


@pytest.fixture(scope="module")
def made():
    return checkpoint("rgbz")


@pytest.fixture
def stored(made):
    """Its contents without the weights, which are slow to write."""
    return made.model_dump(exclude={"state_dict"})


def test_a_checkpoint_comes_back_whole_from_its_runs_folder(made, tmp_path):
    made.save(tmp_path / "best.ckpt")
    loaded = Checkpoint.load(tmp_path)
    assert loaded.model_dump(exclude={"state_dict"}) == made.model_dump(exclude={"state_dict"})
    torch.testing.assert_close(loaded.model().state_dict(), made.state_dict, rtol=0, atol=0)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_truncated_checkpoint_is_named(stored, tmp_path, share):
    path = tmp_path / "cut.ckpt"
    torch.save(stored, path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(UserError, match=r"cut\.ckpt.*cut short"):
        Checkpoint.load(path)


@pytest.mark.parametrize("foreign", [{"state_dict": {"w": torch.ones(1)}}, torch.ones(1), [1]])
def test_another_tools_weights_are_pointed_to_init_path(tmp_path, foreign):
    torch.save(foreign, tmp_path / "other.pt")
    with pytest.raises(UserError, match=r"not an rgbz checkpoint.*init\.path"):
        Checkpoint.load(tmp_path / "other.pt")


def test_a_newer_checkpoint_asks_for_an_upgrade(tmp_path):
    torch.save({"rgbz_format": 1000, "all": "different"}, tmp_path / "new.ckpt")
    with pytest.raises(UserError, match="newer rgbz"):
        Checkpoint.load(tmp_path / "new.ckpt")


def test_loading_a_checkpoint_runs_none_of_its_code(stored, tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({**stored, "config": {"hook": Toucher()}}, tmp_path / "objects.ckpt")
    with pytest.raises(UserError, match="Python objects"):
        Checkpoint.load(tmp_path / "objects.ckpt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("damage", [{"architecture": None}, {"state_dict": {"w": torch.ones(1)}}])
def test_a_checkpoint_whose_parts_do_not_fit_is_called_damaged(stored, tmp_path, damage):
    torch.save(stored | damage, tmp_path / "odd.ckpt")
    with pytest.raises(UserError, match="is damaged"):
        Checkpoint.load(tmp_path / "odd.ckpt").model()


@pytest.mark.parametrize(("tuned", "used"), [({}, 0.5), ({"box": None}, 0.5), ({"box": 0.0}, 0)])
def test_the_threshold_is_a_half_only_where_none_was_tuned(made, tuned, used):
    assert made.model_copy(update={"thresholds": tuned}).threshold == used


def test_depth_is_read_as_the_runs_was_unless_it_is_of_another_kind(made):
    own = {"scale": 0.25, "kind": "inverse", "missing": 9.0}
    run = made.model_copy(update={"config": {"data": {"real": {"depth": {"path": "d", **own}}}}})
    assert run.depth_reading(DepthSettings()) == own
    assert run.depth_reading(DepthSettings(scale=2)) == own | {"scale": 2}
    other = run.depth_reading(DepthSettings(kind="distance"))
    assert other == {"scale": None, "kind": "distance", "missing": None}


def test_a_sweeps_folder_is_answered_with_the_runs_in_it(tmp_path):
    (tmp_path / "first").mkdir()
    (tmp_path / "first" / "best.ckpt").touch()
    with pytest.raises(UserError, match=r"holds runs.*\n.*first$"):
        Checkpoint.load(tmp_path)
