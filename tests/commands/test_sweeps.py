"""Sweeps that meet trouble: a full disk, a kill, a second command, a cluster's scheduler."""

import errno
import gc
import os
import weakref

import pytest
import torch
from filelock import FileLock

from rgbz.checkpoint import Checkpoint
from rgbz.cli import main
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from rgbz.training import run as running
from rgbz.training.callbacks import Saver
from tests import miniature
from tests.commands.test_train import at_step, rows, runs, wandb_records

SMALL = [*miniature.QUICK, "recipe.width=16", "trainer.validations=1", "trainer.max_steps=2"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return miniature.write_set(tmp_path_factory.mktemp("set"), images=8)


@pytest.fixture
def train(data, tmp_path, monkeypatch):
    """The report has its own tests, and takes longer than these runs."""
    monkeypatch.setattr("rgbz.commands.train.report_on", lambda *_: None)
    return lambda *more: main(["train", *SMALL, f"data.real.path={data}", f"out={tmp_path}", *more])


def test_a_full_disk_spoils_no_file_and_the_run_resumes_in_its_wandb_run(
    train, tmp_path, monkeypatch, capsys
):
    def half_written(_, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    plan = ["trainer.max_steps=5", "logger=wandb"]
    with monkeypatch.context() as patch:
        at_step(patch, 3, lambda *_: patch.setattr(torch, "save", half_written))
        assert train(*plan) == 1
    assert "Free some space" in capsys.readouterr().err
    (run,) = runs(tmp_path)
    assert Checkpoint.load(run.last).step == 2
    assert not list(run.path.glob(".partial-*"))

    (broken,) = {r.run.run_id for r in wandb_records(run) if r.HasField("run")}
    for log in run.path.glob("wandb/offline-*/*.wandb"):
        log.unlink()
    (run.path / ".partial-of-a-kill.ckpt").write_bytes(b"half")
    assert train(*plan) == 0
    assert "From step 2" in capsys.readouterr().out
    assert {r.run.run_id for r in wandb_records(run) if r.HasField("run")} == {broken}
    assert [file.name for file in run.path.glob("*.ckpt")] == ["best.ckpt"]


def test_a_run_that_breaks_in_its_test_is_not_trained_again(train, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(running, "score", lambda *_: 1 / 0)
        assert train() == 1
    at_step(monkeypatch, 0, lambda *_: pytest.fail("it trained"))
    assert train() == 0
    assert runs(tmp_path)[0].info().steps == 2


@pytest.mark.parametrize(
    ("steps", "pace", "saved"),
    [(40, 0.1, [4, 8, 12]), (1000, 100, [3, 6, 9, 12]), (1000, 4, [13])],
    ids=["a tenth", "five minutes", "before validating"],
)
def test_little_is_ever_unsaved(train, monkeypatch, steps, pace, saved):
    now, saves = [0.0], []

    def save(saver, module):
        saves.append(module.schedule.progress.step)
        saver._saved_step, saver._saved_at = saves[-1], now[0]

    def step(module, *_):
        now[0] += pace
        module.schedule.progress.step += 1
        if module.schedule.progress.step == 14:
            raise KeyError

    monkeypatch.setattr(
        "rgbz.training.callbacks.time", type("Clock", (), {"monotonic": lambda: now[0]})
    )
    monkeypatch.setattr("rgbz.training.module.DetectorModule.training_step", step)
    monkeypatch.setattr(Saver, "_save_last", save)
    validations = 72 if pace == 4 else 1  # every 14 steps
    assert train(f"trainer.max_steps={steps}", f"trainer.validations={validations}") == 1
    assert saves == saved


def test_a_job_that_another_command_holds_is_left_until_last(train, tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        at_step(patch, 0, lambda *_: 1 / 0)
        train("seed=0")
    other = FileLock(runs(tmp_path)[0].path / ".lock", thread_local=False)
    other.acquire()
    order = []

    def note(module, _):
        order.append(module.settings.seed)
        other.release()

    at_step(monkeypatch, 0, note)
    assert train("-m", "seed=0,1") == 0
    assert order == [1, 0]
    assert "Leaving it until last" in capsys.readouterr().out
    assert [row["seed"] for row in rows(tmp_path / "results.csv")] == ["0", "1"]


def test_a_failure_is_told_before_the_next_job_and_no_jobs_model_outlives_it(
    train, monkeypatch, capsys
):
    models, alive, told = [], [], []

    def note(module, _):
        gc.collect()
        alive.append(sum(model() is not None for model in models))
        models.append(weakref.ref(module.model))
        told.append(capsys.readouterr().err)
        assert module.settings.seed != 1, "no luck"

    at_step(monkeypatch, 1, note)
    assert train("-m", "seed=0,1,2") == 1
    assert alive == [0, 0, 0]
    assert ["no luck" in each for each in told] == [False, False, True]
    assert "1 of 3 jobs failed:\n  job 1 seed=1: " in capsys.readouterr().err


def test_a_launcher_ends_in_the_table_and_report_whatever_job_fails(data, tmp_path, capsys):
    pytest.importorskip("submitit")
    named = [*SMALL, f"data.real.path={data}", f"out={tmp_path}", "data.batch_size=0,2"]
    assert main(["train", *named, "hydra/launcher=submitit_local"]) == 1
    shown, told = capsys.readouterr()
    assert "error: data.batch_size=0" in told
    assert shown.index("Job 0 failed; 1 to go") < shown.index("Job 1 finished")
    assert [row["data.batch_size"] for row in rows(tmp_path / "results.csv")] == ["2"]
    assert (tmp_path / "report.html").exists()


def test_sets_that_a_launcher_renders_read_as_one(tmp_path):
    pytest.importorskip("submitit")
    small = ["count=1", "size=64", "seed=0,1", f"out={tmp_path}"]
    assert main(["render", *small, "hydra/launcher=submitit_local"]) == 0
    assert len(read_source(ReadSettings(path=str(tmp_path))).records) == 2


@pytest.mark.parametrize(("command", "gpus"), [("train", 1), ("render", None)])
def test_slurm_is_asked_for_a_gpu_only_to_train(command, gpus, tmp_path, monkeypatch):
    submitit = pytest.importorskip("submitit")
    asked = []

    def submit(executor, *_):
        asked.append(executor._make_submission_file_text("job", "uid"))
        raise KeyboardInterrupt

    monkeypatch.setattr(submitit.SlurmExecutor, "affinity", classmethod(lambda _: 1))
    monkeypatch.setattr(submitit.SlurmExecutor, "_internal_process_submissions", submit)
    assert main([command, "hydra/launcher=slurm", f"out={tmp_path}"]) == 130
    assert "--cpus-per-task=8" in asked[0]
    assert ("--gpus-per-node=1" in asked[0]) == bool(gpus)
