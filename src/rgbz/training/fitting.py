"""Training from where a run stands to its end, one Lightning fit for each stage."""

import logging
import os
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from torch import distributed

from rgbz import hardware
from rgbz.checkpoint import Checkpoint
from rgbz.console import say
from rgbz.errors import UserError
from rgbz.model.freezing import freeze, parts
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.training.callbacks import Reporter, Saver
from rgbz.training.datamodule import MixedData
from rgbz.training.module import DetectorModule
from rgbz.training.run_folder import RunFolder
from rgbz.training.schedule import Progress, Schedule
from rgbz.training.settings import Trainer
from rgbz.training.tracking import Tracker


def fit(
    model: MaskRCNN, data: MixedData, blank: Checkpoint, folder: RunFolder, tracker: Tracker
) -> float:
    """Train to the end, and return the seconds that earlier, broken attempts had spent.

    `blank` is the run's checkpoint without its weights. What other processes trained comes back
    as a broken run does, through last.ckpt.
    """
    schedule = data.schedule
    settings = schedule.settings
    monitor = "mask/AP" if data.val_has_masks and model.architecture.masked else "box/AP"
    optimiser = _resume(model, schedule, folder) if folder.last.exists() else None
    earlier = schedule.progress.seconds
    while not schedule.done:
        model.zero_grad()  # or a part that is now frozen would count in the gradients' norm
        freeze(model.train(), schedule.policy, settings.freeze.depth_filter)
        say(f"From step {schedule.progress.step}, {_what_trains(model)}")
        with quiet_lightning():
            trainer = _trainer(
                settings.trainer, [Saver(folder, blank, monitor), Reporter(tracker, monitor)]
            )
            module, optimiser = DetectorModule(model, data, schedule, optimiser), None
            with plain_endings(trainer):
                trainer.fit(module, datamodule=data)
        if settings.trainer.devices > 1:
            _resume(model, schedule, folder)
    return earlier


def _resume(model: MaskRCNN, schedule: Schedule, folder: RunFolder) -> dict[str, Any] | None:
    """Take up last.ckpt's weights and progress, and return its optimiser's state."""
    last = Checkpoint.load(folder.last)
    assert last.resume is not None
    schedule.progress = Progress.model_validate(last.resume["progress"])
    if not schedule.done:
        model.load_state_dict(last.state_dict)
    return last.resume["optimiser"]


class _Spawned(DDPStrategy):
    """DDP in spawned processes: the usual launcher would rerun the command line, sweep and all."""

    def __init__(self) -> None:
        super().__init__(start_method="spawn", find_unused_parameters=True, broadcast_buffers=False)
        os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")  # for the processes to inherit

    def setup_environment(self) -> None:
        _no_banners()
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        warnings.filterwarnings("ignore", "Grad strides do not match")
        super().setup_environment()

    def on_validation_start(self) -> None:
        """Norms that train have their own statistics in each process. The first one's are saved."""
        assert self.lightning_module is not None
        for buffer in self.lightning_module.buffers():
            distributed.broadcast(buffer, 0)


def _trainer(settings: Trainer, callbacks: list[pl.Callback]) -> pl.Trainer:
    device = hardware.pick_device(settings.accelerator)
    return pl.Trainer(
        accelerator=device.type,
        devices=settings.devices,
        strategy=_Spawned() if settings.devices > 1 else "auto",
        plugins=[LightningEnvironment()],  # a Slurm job is one run, whatever its variables say
        precision=hardware.pick_precision(settings.precision, device),
        callbacks=callbacks,
        max_epochs=-1,
        reload_dataloaders_every_n_epochs=1,
        use_distributed_sampler=False,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


def _what_trains(model: MaskRCNN) -> str:
    trains = {name: any(p.requires_grad for p in group) for name, group in parts(model).items()}
    count = sum(p.numel() for p in model.parameters() if p.requires_grad)
    frozen = [name for name, on in trains.items() if not on]
    frozen += ["the backbone's norms"] * model.architecture.frozen_norm
    return (
        f"training {', '.join(name for name, on in trains.items() if on)} "
        f"({count / 1e6:.1f} M weights). Frozen: {', '.join(frozen) or 'nothing'}."
    )


def _no_banners() -> None:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Its banners and hints are about choices that rgbz has made on purpose."""
    _no_banners()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        yield


@contextmanager
def plain_endings(trainer: pl.Trainer) -> Iterator[None]:
    """Lightning exits with 0 when killed, and other processes' errors come back as tracebacks."""
    try:
        yield
    except SystemExit as ending:
        if trainer.received_sigterm:
            raise SystemExit(128 + signal.SIGTERM) from None
        if isinstance(ending.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise  # as from a launcher, whose status may ask for the job to be queued again
    except Exception as error:
        _, relayed, message = str(error).rpartition(f"{UserError.__module__}.UserError: ")
        if relayed:
            raise UserError(message.strip()) from None
        raise
