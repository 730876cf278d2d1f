"""One run, from its settings to its finished folder."""

import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
import yaml
from filelock import FileLock, Timeout

from rgbz import hardware
from rgbz.checkpoint import Checkpoint
from rgbz.collector import set_aside
from rgbz.console import say, table
from rgbz.detector import Detector
from rgbz.errors import UserError
from rgbz.files import write_text
from rgbz.formats.coco_out import write_coco
from rgbz.model.pretrained import locate
from rgbz.training.datamodule import MixedData
from rgbz.training.fitting import fit
from rgbz.training.identity import code_id, run_id, split_id
from rgbz.training.run_folder import RunFolder, RunInfo, SourceUse, clear_scraps
from rgbz.training.schedule import Progress, Schedule
from rgbz.training.scoring import headlines
from rgbz.training.settings import RunSettings
from rgbz.training.sources import Mix, assemble
from rgbz.training.start import start
from rgbz.training.testing import score
from rgbz.training.tracking import ARM, Tracker, arm_of, tracking


@dataclass(frozen=True)
class Job:
    """How a run was asked for, as RunInfo records it. `label` begins its folder's name."""

    label: str = "run"
    group: str = "rgbz"
    position: int = 0
    overrides: dict[str, str] = field(default_factory=dict)
    choices: dict[str, str] = field(default_factory=dict)


def train(settings: RunSettings, job: Job, wait: bool = True) -> RunFolder | None:
    """Run it, resume it, or find it finished. None if another command has it, and not `wait`."""
    started = time.time()
    _check_devices(settings)
    hardware.keep_freed_memory()
    weights = locate(settings.init, settings.backbone.resnet)
    if weights is not None and not weights.is_file():  # before anything is rendered
        raise UserError(f"There is no file {weights}.")
    with set_aside():
        mix = assemble(settings.data)
        held_out = [record for record in mix.real.records if record.split != "train"]
        identity = run_id(settings, mix.records + held_out, weights)
    preparing = time.time() - started

    folder = _folder(Path(settings.out), job.label, identity)
    lock = FileLock(folder.path / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        doing = "Waiting for it" if wait else "Leaving it until last"
        say(f"Another command is running {folder.path}. {doing}.")
        if not wait:
            return None
        lock.acquire()
    try:
        if folder.finished:
            folder.last.unlink(missing_ok=True)
            say(f"Finished already: {folder.path}")
        else:
            _run(settings, job, mix, weights, folder, time.time() - preparing)
    except UserError:
        if set(folder.path.iterdir()) <= {folder.path / ".lock"}:  # it was refused at the start
            shutil.rmtree(folder.path, ignore_errors=True)
        raise
    finally:
        lock.release()
    return folder


def _folder(out: Path, label: str, identity: str) -> RunFolder:
    """The same run may have been asked for in other words, and so have another label."""
    path = next(out.glob(f"*-{identity}"), out / f"{label}-{identity}")
    path.mkdir(parents=True, exist_ok=True)
    return RunFolder(path)


def _run(
    settings: RunSettings,
    job: Job,
    mix: Mix,
    weights: Path | None,
    folder: RunFolder,
    started: float,
) -> None:
    model, blank = start(settings, mix, weights)
    _introduce(mix, blank.notes, folder)
    clear_scraps(folder.path)
    write_text(folder.config, yaml.safe_dump(blank.config, sort_keys=False, allow_unicode=True))
    data = MixedData(mix, Schedule(settings, Progress()), blank.preprocessing)
    config = {**blank.config, "choices": job.choices, "notes": blank.notes}
    config[ARM] = arm_of(settings, job.overrides)
    with tracking(settings.logger, folder.path, job.group, config) as tracker:
        earlier = fit(model, data, blank, folder, tracker)
        best, steps = Checkpoint.load(folder.best), data.schedule.progress.step
        realised = data.realised_shares(steps)
        sources = {
            name: SourceUse(images=len(records), share=mix.shares[name], realised=realised[name])
            for name, records in mix.train.items()
        }
        tracker.shares(sources)
        _test(best, mix, settings, folder, tracker)
    info = RunInfo(
        name=folder.path.name,
        id=folder.path.name.rpartition("-")[2],
        code=code_id(),
        test_id=split_id(mix.real.split("test")),
        started=started,
        seconds=time.time() - started + earlier,
        overrides=job.overrides,
        choices=job.choices,
        position=job.position,
        seed=settings.seed,
        steps=steps,
        best_step=best.step,
        channels=settings.data.channels,
        classes=list(mix.classes),
        sources=sources,
        stand_in=mix.stand_in,
        notes=blank.notes,
        thresholds=best.thresholds,
    )
    folder.finish(info)


def _check_devices(settings: RunSettings) -> None:
    device, count = hardware.pick_device(settings.trainer.accelerator), settings.trainer.devices
    if device.type == "cuda" and count > torch.cuda.device_count():
        raise UserError(f"trainer.devices={count}, but there are {torch.cuda.device_count()} GPUs.")
    if settings.data.batch_size % count:
        raise UserError(
            f"data.batch_size={settings.data.batch_size} is shared among trainer.devices={count}, "
            "so it must be a multiple of that."
        )


def _introduce(mix: Mix, notes: list[str], folder: RunFolder) -> None:
    rows = []
    for name, records in mix.train.items():
        present = {each for record in records for each in record.instances.names}
        lacks = ", ".join(each for each in mix.classes if each not in present)
        with_depth = sum(record.depth is not None for record in records)
        shown = "stand-in" if name == "real" and mix.stand_in else name
        rows.append([shown, f"{mix.shares[name]:.0%}", len(records), with_depth, lacks or None])
    say(table(["source", "share", "images", "with depth", "lacks"], rows))
    say(f"Classes: {', '.join(mix.classes)}.")
    say(f"{len(mix.real.split('val'))} validation and {len(mix.real.split('test'))} test images.")
    for note in notes:
        say(f"Note: {note}")
    say(f"Writing to {folder.path}")


def _test(
    best: Checkpoint, mix: Mix, settings: RunSettings, folder: RunFolder, tracker: Tracker
) -> None:
    """Score the test split, once, with the weights and thresholds that validation chose."""
    detector = Detector(best, settings.trainer.accelerator, settings.trainer.precision)
    scored = score(detector, mix.real.split("test"), mix.classes, settings.metrics)
    figures = scored.write(folder.path, "stand-in " * mix.stand_in)
    write_coco(folder.truth, scored.records, mix.classes)
    tracker.log({f"test/{name}": value for name, value in figures.items()})
    tracker.table("test/confusion", scored.confusion)
    tracker.overlays("test/overlays", scored.examples)
    say(f"{'Stand-in test' if mix.stand_in else 'Test'} split, at step {best.step}:")
    say(headlines(figures))
    say(f"Look at {folder.path / 'overlays.jpg'}")
