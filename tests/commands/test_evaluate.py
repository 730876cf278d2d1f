import csv
import json
import re
import shutil
import subprocess
import sys

import pytest
import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn

from rgbz.checkpoint import Checkpoint
from rgbz.cli import main
from rgbz.commands import evaluate as command
from rgbz.detector import Detector
from rgbz.model.mask_rcnn import MaskRCNN
from tests import miniature


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return miniature.write_set(tmp_path_factory.mktemp("set"))


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs")
    named = [f"data.real.path={data}", "data.real.rename={disc:ball}", f"out={out}"]
    named += ["data.real.limit=4", "data.real.depth.kind=inverse", "recipe.width=32"]
    assert main(["train", *miniature.QUICK, *named]) == 0
    return next(out.glob("*/run.json")).parent


def evaluate(out, *arguments):
    assert main(["evaluate", *arguments, f"out={out}"]) == 0
    return json.loads((out / "metrics.json").read_text())


def scored_images(out):
    return {each["file_name"] for each in json.loads((out / "predictions.json").read_text())}


def test_a_checkpoint_alone_gives_its_runs_own_figures(run, tmp_path):
    assert evaluate(tmp_path, f"checkpoint={run}") == json.loads((run / "metrics.json").read_text())
    assert (tmp_path / "predictions.json").read_bytes() == (run / "predictions.json").read_bytes()
    assert (tmp_path / "overlays.jpg").exists()


def test_a_moved_set_is_read_and_split_as_the_run_had_it(data, run, tmp_path):
    shutil.copytree(data, tmp_path / "moved")
    figures = evaluate(tmp_path, f"checkpoint={run}", f"data.real.path={tmp_path / 'moved'}")
    assert "box/F1/ball" in figures
    assert (tmp_path / "predictions.json").read_bytes() == (run / "predictions.json").read_bytes()


def test_scoring_training_images_says_so(run, tmp_path):
    evaluate(tmp_path, f"checkpoint={run}", "split=all")
    assert len(scored_images(tmp_path)) == 14
    assert "validated on 7 of these" in (tmp_path / "notes.txt").read_text()  # 4 and 3


def test_a_runs_own_folder_is_never_overwritten(run, capsys):
    assert main(["evaluate", f"checkpoint={run}", "split=val", f"out={run}"]) == 1
    assert "is a run's folder" in capsys.readouterr().err


def test_a_runs_predictions_are_scored_on_the_split_that_they_cover(data, run, tmp_path):
    named = [f"data.real.path={data}", "data.real.rename={disc:ball}"]
    figures = evaluate(tmp_path, f"predictions={run / 'predictions.json'}", *named)
    own = json.loads((run / "metrics.json").read_text())
    assert all(figures[key] == pytest.approx(own[key]) for key in ("box/AR100", "mask/AP50"))
    assert scored_images(tmp_path) == scored_images(run)


@pytest.mark.parametrize(
    ("argument", "message"), [("split=val", "Try split=test."), ("out=.", "would be overwritten")]
)
def test_results_are_neither_scored_on_another_split_nor_overwritten(
    data, run, tmp_path, monkeypatch, capsys, argument, message
):
    shutil.copy(run / "predictions.json", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert (
        main(["evaluate", "predictions=predictions.json", f"data.real.path={data}", argument]) == 1
    )
    assert message in capsys.readouterr().err


def test_results_need_neither_pixels_nor_torch(data, tmp_path):
    shutil.copy(data / "annotations.json", tmp_path)
    truths = json.loads((data / "annotations.json").read_text())["annotations"]
    squares = [{**each, "score": 0.9} for each in truths if each["category_id"] == 7]
    (tmp_path / "found.json").write_text(json.dumps(squares))
    code = "import sys, rgbz.cli; sys.exit(rgbz.cli.main() or 'torch' in sys.modules)"
    arguments = ["predictions=found.json", "data.real.path=annotations.json", "out=out"]
    subprocess.run([sys.executable, "-c", code, "evaluate", *arguments], cwd=tmp_path, check=True)
    figures = json.loads((tmp_path / "out/metrics.json").read_text())
    assert [figures[key] for key in ("mask/AP", "box/F1/square", "box/F1/disc")] == pytest.approx(
        [0.5, 1, 0]
    )


@pytest.mark.parametrize(
    ("kind", "name", "published"), [("box", "bbox", 0.5046), ("mask", "segm", 0.3195)]
)
def test_cocoapis_published_scores_come_out(real_data, tmp_path, kind, name, published):
    folder = real_data / "coco-eval-parity"
    found = f"predictions={folder}/instances_val2014_fake{name}100_results.json"
    figures = evaluate(tmp_path, found, f"data.real.path={folder}/instances_val2014_100.json")
    assert figures[f"{kind}/AP"] == pytest.approx(published, abs=5e-5)


def test_tuning_leaves_the_run_alone_and_writes_a_model_that_uses_its_choice(
    data, run, tmp_path, monkeypatch
):
    before = {file: file.read_bytes() for file in run.glob("*.*")}
    images, usual = [], MaskRCNN.features

    def features(model, batch):
        images.append(len(batch.pixels))
        return usual(model, batch)

    monkeypatch.setattr(MaskRCNN, "features", features)
    monkeypatch.setattr("rgbz.training.tuning._NMS_THRESHOLDS", (0.05, 0.9))
    figures = evaluate(tmp_path, f"checkpoint={run}", "tune=true", "precision=32")
    assert sum(images) == 4 * 3  # boxes and masks on validation; the test with and without depth
    assert before == {file: file.read_bytes() for file in run.glob("*.*")}

    old, new = Checkpoint.load(run), Checkpoint.load(tmp_path / "tuned.ckpt")
    assert all(value.equal(new.state_dict[name]) for name, value in old.state_dict.items())
    with (tmp_path / "tuning.csv").open() as file:
        tried = {float(row["nms_threshold"]): row for row in csv.DictReader(file)}
    chosen = tried[new.architecture.recipe.nms_threshold]
    assert float(chosen["F1"]) == max(float(row["F1"]) for row in tried.values())
    detector = Detector.load(tmp_path / "tuned.ckpt")
    assert detector.threshold == float(chosen["score_threshold"])

    again = [f"checkpoint={tmp_path / 'tuned.ckpt'}", "precision=32"]
    assert evaluate(tmp_path / "test", *again) == figures
    on_val = evaluate(tmp_path / "val", *again, "split=val")
    assert on_val["box/F1_tuned"] == pytest.approx(float(chosen["F1"]))


def test_a_coco_model_is_scored_as_it_is_and_its_confusion_shown(
    data, tmp_path, monkeypatch, capsys
):
    state = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None).state_dict()
    state = {name: value for name, value in state.items() if "num_batches" not in name}
    state["roi_heads.box_predictor.cls_score.weight"].zero_()
    state["roi_heads.box_predictor.bbox_pred.weight"].zero_()
    state["roi_heads.box_predictor.cls_score.bias"][38] = 20  # COCO's id for a kite
    torch.save(state, tmp_path / "coco.pth")
    small = ["data.size=64", "recipe.detections=2", "recipe.test_proposals.per_image=8"]
    monkeypatch.setattr(command, "_COCO", command._COCO + small)
    evaluate(
        tmp_path,
        "init=coco",
        f"init.path={tmp_path / 'coco.pth'}",
        f"data.real.path={data}",
        "split=test",
    )
    found = json.loads((tmp_path / "predictions.json").read_text())
    assert {each["category_name"] for each in found} == {"kite"}
    assert re.search(r"detected as +square +disc +background\n", capsys.readouterr().out)


def test_model_labelled_masks_are_named_as_such(data, tmp_path):
    coco = json.loads((data / "annotations.json").read_text())
    coco["images"][1]["model_labelled"] = {"masks": [{"object": 0, "by": "sam"}], "depth": "dpt"}
    (tmp_path / "annotations.json").write_text(json.dumps(coco))
    (tmp_path / "found.json").write_text("[]")
    named = [f"data.real.path={tmp_path / 'annotations.json'}", "split=all"]
    evaluate(tmp_path / "out", f"predictions={tmp_path / 'found.json'}", *named)
    (note,) = (tmp_path / "out/notes.txt").read_text().splitlines()
    assert note.startswith("1 of the masks that are scored against are model-labelled (sam)")
