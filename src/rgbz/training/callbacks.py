"""What happens around the steps: saving, logging, and showing progress."""

import time
from typing import Any

import pytorch_lightning as pl
import torch
from tqdm import tqdm

from rgbz.checkpoint import Checkpoint
from rgbz.console import progress as progress_bar
from rgbz.console import say
from rgbz.errors import UserError
from rgbz.files import write_csv
from rgbz.training.module import DetectorModule, loss_row
from rgbz.training.run_folder import RunFolder
from rgbz.training.tracking import Tracker

_MOST_SECONDS_UNSAVED = 270
_MOST_SECONDS_BEFORE_VALIDATING = 30  # which nothing interrupts, and which may itself be long
_STEPS_BETWEEN_LOGS = 20
_STEPS_BEFORE_ESTIMATE = 3, 13  # the first few are slow, as kernels are built and memory is taken


class Saver(pl.Callback):
    """Keeps best.ckpt, last.ckpt and history.csv. A crash loses a tenth of the run at most."""

    def __init__(self, folder: RunFolder, blank: Checkpoint, monitor: str) -> None:
        self.folder, self.blank, self.monitor = folder, blank, monitor

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._saved_step = module.schedule.progress.step
        self._saved_at = self._ticked_at = time.monotonic()
        self._validation = module.schedule.next_validation()

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        step = module.schedule.progress.step
        self._tick(module)
        due = step - self._saved_step >= max(module.settings.trainer.max_steps // 10, 2)
        nearly = step + 1 == self._validation
        most = _MOST_SECONDS_BEFORE_VALIDATING if nearly else _MOST_SECONDS_UNSAVED
        due |= time.monotonic() - self._saved_at > most
        if due and step != self._validation and trainer.is_global_zero:
            self._save_last(module)

    def on_validation_end(self, trainer: pl.Trainer, module: Any) -> None:
        progress = module.schedule.progress
        self._tick(module)
        if not module.schedule.done:
            self._validation = module.schedule.next_validation()
        if not trainer.is_global_zero:
            return
        score = progress.history[-1][f"val/{self.monitor}"] or 0
        if progress.best_score is None or score >= progress.best_score:
            progress.best_score = score
            self._checkpoint(module).save(self.folder.best)
        write_csv(self.folder.history, progress.history)
        self._save_last(module)

    def _tick(self, module: DetectorModule) -> None:
        now = time.monotonic()
        module.schedule.progress.seconds += now - self._ticked_at
        self._ticked_at = now

    def _save_last(self, module: DetectorModule) -> None:
        module.read_losses()
        progress = module.schedule.progress
        # Once training is over, only the test is left to resume, and that reads best.ckpt.
        checkpoint = self.blank.model_copy() if module.schedule.done else self._checkpoint(module)
        # Each stage starts with a new optimiser.
        within = progress.step > progress.stage_start
        optimiser = module.trainer.optimizers[0].state_dict() if within else None
        checkpoint.resume = {"progress": progress.model_dump(), "optimiser": optimiser}
        checkpoint.save(self.folder.last)
        self._saved_step, self._saved_at = progress.step, time.monotonic()

    def _checkpoint(self, module: DetectorModule) -> Checkpoint:
        state, step = module.model.state_dict(), module.schedule.progress.step
        if not torch.stack([value.sum().float() for value in state.values()]).isfinite().all():
            raise UserError(
                f"The weights stopped being numbers at step {step}. Any checkpoints from before "
                "are kept. Lower optimiser.lr."
            )
        changes = {"state_dict": state, "step": step, "thresholds": module.thresholds}
        return self.blank.model_copy(update=changes)


class Reporter(pl.Callback):
    """A progress bar, an early estimate of the time, a line a validation, and W&B's curves."""

    def __init__(self, tracker: Tracker, monitor: str) -> None:
        self.tracker, self.monitor = tracker, monitor
        self._bar: tqdm | None = None

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._first = module.schedule.progress.step
        if trainer.is_global_zero:
            total = module.settings.trainer.max_steps
            self._bar = progress_bar(None, "training", total, "step", self._first)

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        if self._bar is None:
            return
        progress = module.schedule.progress
        if recent := progress.losses[-_STEPS_BETWEEN_LOGS:]:
            row = loss_row("train", recent)
            self._bar.set_postfix_str(f"loss {row['train/loss']:.3f}", refresh=False)
            if progress.step % _STEPS_BETWEEN_LOGS == 0:
                self.tracker.log({"step": progress.step, **row})
        self._bar.update()
        start, end = _STEPS_BEFORE_ESTIMATE
        if progress.step - self._first == start:
            self._timed_from = time.monotonic()
        elif progress.step - self._first == end:
            self._estimate(module, (time.monotonic() - self._timed_from) / (end - start))

    def on_validation_end(self, trainer: pl.Trainer, module: Any) -> None:
        if self._bar is None:
            return
        row = module.schedule.progress.history[-1]
        self.tracker.log(row)
        shown = dict.fromkeys(["train/loss", "val/loss", "val/box/AP50", f"val/{self.monitor}"])
        say(f"step {row['step']}: " + "  ".join(f"{key} {row[key] or 0:.3f}" for key in shown))

    def teardown(self, *_: Any, **__: Any) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None

    on_exception = teardown

    def _estimate(self, module: DetectorModule, pace: float) -> None:
        settings = module.settings
        left = settings.trainer.max_steps - module.schedule.progress.step
        # Scoring an image takes about half as long as training on one; the test is one more pass.
        scored = len(module.data.val_records) * (left // module.schedule.interval + 2)
        seconds = pace * (left + scored / settings.data.batch_size / 2)
        say(f"{pace:.2f} s a step: about {tqdm.format_interval(seconds)} to go.")
