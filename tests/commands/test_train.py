import csv
import json
import signal

import pytest
import torch
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from wandb.proto.wandb_internal_pb2 import Record as WandbRecord

from rgbz.checkpoint import Checkpoint
from rgbz.cli import CONF, main
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.training.module import DetectorModule
from rgbz.training.run_folder import RunFolder
from tests import miniature


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return miniature.write_set(tmp_path_factory.mktemp("set") / "my photos (é), a=b")


def train(data, out, *arguments):
    return main(["train", *miniature.QUICK, f"data.real.path={data}", f"out={out}", *arguments])


def runs(out):
    return [RunFolder(file.parent) for file in sorted(out.glob("*/config.yaml"))]


def rows(file):
    return list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))


def at_step(monkeypatch, step, act):
    """Have `act` see the module and the batch just before that step, counted from 0."""
    usual = DetectorModule.training_step

    def training_step(module, batch, index):
        if module.schedule.progress.step == step:
            act(module, batch)
        return usual(module, batch, index)

    monkeypatch.setattr(DetectorModule, "training_step", training_step)


def wandb_records(folder):
    """What an offline run recorded: a LevelDB log, in blocks of 32 KiB, of protobuf messages."""
    (file,) = folder.path.glob("wandb/offline-*/*.wandb")
    log, at, message = file.read_bytes(), 7, b""
    while at < len(log):
        length, kind = int.from_bytes(log[at + 4 : at + 6], "little"), log[at + 6]
        message, at = message + log[at + 7 : at + 7 + length], at + 7 + length
        at += -at % 2**15 if -at % 2**15 < 7 else 0
        if kind in (1, 4):
            yield WandbRecord.FromString(message)
            message = b""


@pytest.fixture(scope="module")
def sweep(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    assert train(data, out, "data.channels=rgb,rgbz", "-m", "logger=wandb") == 0
    return out


def test_a_sweep_leaves_a_folder_for_each_run_a_table_and_a_report(sweep):
    assert sorted(row["data.channels"] for row in rows(sweep / "results.csv")) == ["rgb", "rgbz"]
    assert "rgbz" in (sweep / "report.html").read_text(encoding="utf-8")
    assert [run.path.name.partition("_")[0] for run in runs(sweep)] == ["rgb", "rgbz"]
    for run in runs(sweep):
        assert not set(run.path.name) & set("=,")
        assert {file.name for file in run.path.glob("*.*")} - {".lock"} == {
            *("config.yaml", "best.ckpt", "history.csv", "metrics.json", "predictions.json"),
            *("truth.json", "confusion.csv", "overlays.jpg", "run.json"),
        }
        history = rows(run.history)
        assert [row["step"] for row in history] == ["2", "4"]
        assert all(float(row["val/loss"]) > float(row["val/loss_class"]) > 0 for row in history)
        blanked = "depth_blanked/mask/AP" in json.loads(run.metrics.read_text())
        assert blanked == (run.info().channels == "rgbz")


def test_predictions_use_the_datas_own_ids(sweep):
    found = json.loads(runs(sweep)[0].predictions.read_text())
    assert {each["category_id"] for each in found} <= {7, 90}
    assert all(each["image_id"] == 100 + int(each["file_name"][-6:-4]) for each in found)


def test_a_checkpoint_is_plain_data(sweep):
    stored = torch.load(runs(sweep)[0].best, weights_only=True)
    assert (stored["rgbz_format"], stored["architecture"]["classes"]) == (3, miniature.CLASSES)
    assert stored["resume"] is None


def test_wandb_gets_one_finished_run_a_job_all_in_one_group(sweep):
    started = []
    for run in runs(sweep):
        records = list(wandb_records(run))
        started += [record.run for record in records if record.HasField("run")]
        keys = {item.nested_key[0] for record in records for item in record.history.item}
        assert {"train/loss_mask", "val/loss_box", "val/box/F1/disc", "test/mask/AP"} <= keys
        assert {"test/overlays/0", "test/confusion"} <= keys
        assert [record.exit.exit_code for record in records if record.HasField("exit")] == [0]
    assert [run.run_id for run in started] == [
        (r.path / "wandb/id").read_text() for r in runs(sweep)
    ]
    assert len({run.run_group for run in started}) == 1
    assert "optimiser" in {item.key for item in started[0].config.update}


def test_the_same_command_again_trains_nothing(data, sweep, monkeypatch, capsys):
    at_step(monkeypatch, 0, lambda *_: pytest.fail("it trained"))
    assert train(data, sweep, "-m", "data.channels=rgb,rgbz", "data.workers=1") == 0
    assert capsys.readouterr().out.count("Finished already") == 2


def test_a_broken_run_resumes_to_the_very_bits_of_an_unbroken_one(data, tmp_path, monkeypatch):
    plan = [
        "freeze=staged",
        "trainer.max_steps=18",
        "freeze.lengths=[14,2,2]",
        "trainer.validations=1",
        "recipe.width=32",
    ]
    assert train(data, tmp_path / "whole", *plan) == 0
    for step, saved in [(11, 10), (15, 14)]:
        with monkeypatch.context() as patch:
            at_step(patch, step, lambda *_: 1 / 0)
            assert train(data, tmp_path / "broken", *plan) == 1
        assert Checkpoint.load(runs(tmp_path / "broken")[0].last).step == saved
    assert train(data, tmp_path / "broken", *plan) == 0

    (whole,), (broken,) = runs(tmp_path / "whole"), runs(tmp_path / "broken")
    histories = [[{**row, "seconds": 0} for row in rows(run.history)] for run in (whole, broken)]
    assert [row["stage"] for row in histories[0]] == ["1", "2", "3"]
    assert histories[0] == histories[1]
    assert whole.predictions.read_bytes() == broken.predictions.read_bytes()
    first, second = (Checkpoint.load(run.best).state_dict for run in (whole, broken))
    assert all(value.equal(second[name]) for name, value in first.items())


def test_a_loss_that_is_no_number_fails_that_job_alone_and_names_its_images(
    data, tmp_path, monkeypatch, capsys
):
    def spoil(module, batch):
        if module.settings.seed == 0:
            batch.pixels.fill_(torch.nan)

    at_step(monkeypatch, 3, spoil)
    assert train(data, tmp_path, "-m", "seed=0,1") == 1
    told = capsys.readouterr().err
    assert f"not a number at step 4, on {data / 'images'}" in told
    assert "Traceback" not in told
    failed, finished = runs(tmp_path)
    assert (failed.finished, finished.finished) == (False, True)
    assert Checkpoint.load(failed.last).step == 2
    assert [row["seed"] for row in rows(tmp_path / "results.csv")] == ["1"]


def test_validation_changes_no_weight_or_statistic(data, tmp_path, monkeypatch):
    states = []

    def note(module):
        states.append({name: value.clone() for name, value in module.model.state_dict().items()})

    monkeypatch.setattr(DetectorModule, "on_validation_start", note)
    monkeypatch.setattr(DetectorModule, "on_validation_end", note)
    assert train(data, tmp_path, "trainer.max_steps=1") == 0
    assert all(value.equal(states[1][name]) for name, value in states[0].items())


def test_mask_refinement_changes_only_a_finished_runs_mask_head(data, sweep, tmp_path):
    (start,) = (run for run in runs(sweep) if run.info().channels == "rgbz")
    assert train(data, tmp_path, "freeze=mask", f"init.path={start.path}") == 0
    before, after = (Checkpoint.load(run.best).state_dict for run in (start, *runs(tmp_path)))
    changed = {name.split(".")[1] for name, value in before.items() if not value.equal(after[name])}
    assert changed == {"mask_head", "mask_predictor"}


def test_a_trained_depth_filter_keeps_the_encoding_that_it_learnt(
    data, sweep, tmp_path, monkeypatch
):
    (parent,) = (run for run in runs(sweep) if run.info().channels == "rgbz")
    stored, depths = torch.load(parent.best), []
    del stored["preprocessing"]["depth_centred"]
    torch.save(stored | {"rgbz_format": 2}, tmp_path / "old.ckpt")
    at_step(monkeypatch, 0, lambda _, batch: depths.append(batch.pixels[:, 3]))
    assert train(data, tmp_path / "out", "freeze=mask", f"init.path={tmp_path / 'old.ckpt'}") == 0
    assert depths[0].min() >= 0
    assert not Checkpoint.load(runs(tmp_path / "out")[0].best).preprocessing.depth_centred


def test_a_command_whose_jobs_all_fail_ends_with_the_reason(data, sweep, capsys):
    assert train(data, sweep, "optimiser.lr=-1") == 1
    shown, told = capsys.readouterr()
    assert (shown, told.partition(":")[0]) == ("", "error")


def test_weights_that_have_seen_the_test_images_are_refused(data, sweep, tmp_path, capsys):
    (parent,) = (run for run in runs(sweep) if run.info().channels == "rgbz")
    assert train(data, tmp_path, f"init.path={parent.best}", r"data.real.groups=(\d)\.png") == 1
    assert "of this run's test images" in capsys.readouterr().err


def test_ctrl_c_stops_the_whole_sweep_and_a_kill_is_no_success(data, tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # Lightning would leave Ctrl-C ignored
    at_step(monkeypatch, 1, lambda *_: signal.default_int_handler(signal.SIGINT, None))
    assert train(data, tmp_path, "-m", "seed=0,1") == 130
    assert len(runs(tmp_path)) == 1
    at_step(
        monkeypatch, 0, lambda m, _: setattr(m.trainer._signal_connector, "received_sigterm", True)
    )
    with pytest.raises(SystemExit, match="143"):
        train(data, tmp_path)


def test_an_image_that_breaks_in_a_worker_gives_one_message(tmp_path, monkeypatch, capsys):
    data = miniature.write_set(tmp_path / "set")
    at_step(monkeypatch, 1, lambda *_: [file.write_bytes(b"") for file in data.glob("images/*")])
    assert train(data, tmp_path, "data.workers=1") == 1
    (told,) = capsys.readouterr().err.splitlines()
    assert "is damaged or is not an image" in told


def test_it_learns_and_pycocotools_agrees_with_its_figure(tmp_path):
    data = miniature.write_set(tmp_path / "set", images=30)
    assert (
        train(data, tmp_path, "trainer.max_steps=100", "trainer.validations=1", "optimiser.lr=1e-3")
        == 0
    )
    (run,) = runs(tmp_path)
    truth = COCO(run.truth)
    oracle = COCOeval(truth, truth.loadRes(str(run.predictions)), "segm")
    oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    assert json.loads(run.metrics.read_text())["mask/AP50"] == pytest.approx(oracle.stats[1])
    assert oracle.stats[1] > 0.6


def test_with_no_photos_a_stand_in_is_rendered_and_named_as_one(tmp_path, capsys):
    small = ["data.stand_in_images=6", "data.rig.count=4", "data.world.count=1"]
    assert main(["train", *miniature.QUICK, "data=rgbz_mixed", *small, f"out={tmp_path}"]) == 0
    info = runs(tmp_path)[0].info()
    assert info.stand_in
    assert {name: use.realised for name, use in info.sources.items()} == {
        "real": 0.5,
        "rig": 0.375,
        "world": 0.125,
    }
    assert "Stand-in test split" in capsys.readouterr().out
    assert "stand-in" in rows(tmp_path / "results.csv")[0]["notes"]


def test_two_processes_in_a_sweep_validate_and_test_as_one_does(data, tmp_path, capfd):
    arguments = [*miniature.QUICK, f"data.real.path={data}", "trainer.validations=1"]
    arguments += ["trainer.accelerator=cpu", "trainer.devices=2", "logger=wandb", f"out={tmp_path}"]
    arguments += ["trainer.precision=32", "recipe.width=32", "trainer.max_steps=16"]
    arguments += ["optimiser.lr=3e-3", "recipe.detections=16"]
    assert main(["train", "-m", *arguments]) == 0
    assert all(line.startswith("training") for line in capfd.readouterr().err.splitlines())
    (run,) = runs(tmp_path)

    def alone(split):
        out = tmp_path / split
        named = [f"checkpoint={run.best}", f"split={split}", "precision=32", f"out={out}"]
        assert main(["evaluate", *named]) == 0
        return json.loads((out / "metrics.json").read_text())

    assert len(json.loads(run.truth.read_text())["images"]) == 3  # and as many to validate
    assert alone("test") == pytest.approx(json.loads(run.metrics.read_text()))
    (row,) = rows(run.history)
    shared = {k[4:]: float(v) if v else None for k, v in row.items() if k.startswith("val/")}
    one = {key: value for key, value in alone("val").items() if "blanked" not in key}
    assert one == pytest.approx({key: shared[key] for key in one}, abs=1e-4)
    assert one["box/AR100"] > 0
    assert any(
        item.nested_key == ["val/loss"] for r in wandb_records(run) for item in r.history.item
    )


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("trainer.max_step=3", "There is no key trainer.max_step. Did you mean trainer.max_steps?"),
        ("data.rig.backgrounds=sky", "Add it as +data.rig.backgrounds=."),
        ("data.rig.cont=3", "There is no key data.rig.cont. Did you mean data.rig.count?"),
        ("+trainer.epochs=3", "There is no key trainer.epochs."),
        ("backbone=r51", "There is no backbone=r51. Choose from: r101, r18, r34, r50."),
        ("data.batch_size=0", "data.batch_size=0: Input should be greater than 0."),
        ("data.real.path=nowhere", "nowhere does not exist."),
        ("data.real.share=0.5", "shares add up to 0.5"),
        ("init.path=nothing.pth", "There is no file nothing.pth."),
        ("freeze=heads", "a frozen backbone would stay random"),
        ("trainer.devices=3", "devices=3"),
    ],
)
def test_bad_input_gets_one_message_and_no_run(
    data, tmp_path, monkeypatch, capsys, argument, message
):
    monkeypatch.setattr(MaskRCNN, "losses", lambda *_: pytest.fail("it trained"))
    assert train(data, tmp_path, "-m", "seed=0,1", argument) == 1
    (told,) = capsys.readouterr().err.splitlines()
    assert message in told
    assert not runs(tmp_path)


@pytest.mark.parametrize(
    "file", sorted(CONF.glob("*/[!_]*.yaml")), ids=lambda f: f"{f.parent.name}={f.stem}"
)
def test_every_option_composes_with_each_value_that_it_sweeps(file):
    chosen = [f"{file.parent.name}={file.stem}", "data.real.path=somewhere"]
    swept = yaml.safe_load(file.read_text()).get("hydra", {}).get("sweeper", {}).get("params", {})
    values = [f"{k}={v}" for k, listed in swept.items() if k != "seed" for v in listed.split(",")]
    for overrides in [chosen, *([*chosen, value] for value in values)]:
        assert miniature.settings(*overrides).data.real.path == "somewhere"


def test_a_named_data_set_never_gets_the_stand_in(tmp_path, capsys):
    assert main(["train", "data=stanford2d3ds", f"out={tmp_path}"]) == 1
    assert "stanford2d3ds data needs its folder" in capsys.readouterr().err
