import sys

import torch

from rgbz.cli import main
from tests.export.checkpoints import checkpoint


def test_a_runs_folder_exports_to_a_plain_state_dict_and_a_card(tmp_path, capsys):
    made = checkpoint("rgbz")
    made.notes = ["Tested on a stand-in."]
    made.save(tmp_path / "run" / "best.ckpt")
    assert main(["export", f"checkpoint={tmp_path / 'run'}", f"out={tmp_path / 'out'}"]) == 0
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["model.json", "model.pt"]
    weights = torch.load(tmp_path / "out" / "model.pt", weights_only=True)
    assert weights["backbone.body.conv1.weight"].shape == (64, 4, 7, 7)
    assert "Tested on a stand-in." in capsys.readouterr().out


def test_a_missing_extra_gives_the_install_command(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert main(["export", "checkpoint=best.ckpt", "format=onnx", f"out={tmp_path}"]) == 1
    message = capsys.readouterr().err
    assert "pip install" in message and "[onnx]" in message


def test_an_export_never_replaces_its_checkpoint(tmp_path, capsys):
    (tmp_path / "model.pt").write_bytes(b"precious")
    assert main(["export", f"checkpoint={tmp_path / 'model.pt'}", f"out={tmp_path}"]) == 1
    assert "would replace the checkpoint" in capsys.readouterr().err
    assert (tmp_path / "model.pt").read_bytes() == b"precious"
