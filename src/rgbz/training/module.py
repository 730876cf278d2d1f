"""The LightningModule around Mask R-CNN."""

import math
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor
from torchmetrics import MeanMetric, MetricCollection

from rgbz.batch import Batch
from rgbz.errors import UserError
from rgbz.metrics.scores import DetectionScores
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.training.datamodule import MixedData
from rgbz.training.optimisers import optimiser_for
from rgbz.training.schedule import Row, Schedule

LOSSES = ("objectness", "rpn_box", "class", "box", "mask")
_STEPS_BETWEEN_GPU_READS = 20


class DetectorModule(pl.LightningModule):
    """Trains one stage. Each validation adds a row to the history and sets `thresholds`."""

    def __init__(
        self, model: MaskRCNN, data: MixedData, schedule: Schedule, optimiser: dict[str, Any] | None
    ) -> None:
        super().__init__()
        self.model, self.data, self.schedule = model, data, schedule
        self.settings = schedule.settings
        self.scores = DetectionScores(model.architecture.classes, self.settings.metrics)
        self.val_losses = MetricCollection(
            {name: MeanMetric(nan_strategy="disable") for name in LOSSES}, compute_groups=False
        )
        self.thresholds: dict[str, float | None] = {}
        self._optimiser_state = optimiser
        self._unread: list[tuple[Tensor, list[int]]] = []

    def configure_optimizers(self) -> torch.optim.Optimizer:
        optimiser = optimiser_for(self.model, self.settings, self.trainer.precision)
        if self._optimiser_state is not None:
            optimiser.load_state_dict(self._optimiser_state)
            self._optimiser_state = None
        return optimiser

    def configure_gradient_clipping(self, *_: Any, **__: Any) -> None:
        settings = self.settings.optimiser
        if settings.clip is not None and settings.clip_by == "norm":
            torch.nn.utils.clip_grad_norm_(self.parameters(), settings.clip)
        elif settings.clip is not None:
            torch.nn.utils.clip_grad_value_(self.parameters(), settings.clip)

    def training_step(self, batch: Batch, _: int) -> Tensor:
        rate, step = self.schedule.rate(), self.schedule.progress.step
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = group["peak"] * rate
        self._lr = self.settings.optimiser.lr * rate
        _seed(self.device, self.settings.seed, step, self.global_rank)
        losses = self.model.losses(batch)
        stacked = torch.stack([losses[name] for name in LOSSES])
        self._unread.append((stacked.detach(), batch.indices))
        self.schedule.progress.step += 1
        # Reading a loss makes the host wait for the GPU, so there they are read in bulk.
        if self.device.type == "cpu" or len(self._unread) == _STEPS_BETWEEN_GPU_READS:
            self.read_losses()
        if not stacked.requires_grad:  # only the mask head trains, and this batch has no masks
            return sum(p.sum() * 0 for p in self.parameters() if p.requires_grad) + stacked.sum()
        return stacked.sum()

    def read_losses(self) -> None:
        """Move the steps' losses into the run's progress, and stop at any that is not a number."""
        progress = self.schedule.progress
        for step, (losses, positions) in enumerate(self._unread, progress.step - len(self._unread)):
            values = losses.tolist()
            if not math.isfinite(sum(values)):
                images = ", ".join(str(self.data.train_records[i].image) for i in positions)
                raise UserError(
                    f"The loss is not a number at step {step + 1}, on {images}. Any checkpoints "
                    "from before are kept. Check those images' labels, or lower optimiser.lr."
                )
            progress.losses.append(dict(zip(LOSSES, values, strict=True)))
        self._unread.clear()

    def validation_step(self, batch: Batch, _: int) -> None:
        features = self.model.features(batch)
        _seed(self.device, batch.indices[0])  # the same samples of anchors and RoIs every time
        losses = self.model.losses(batch, features)
        for name, loss in losses.items():
            self.val_losses[name].update(loss, len(batch.indices))
        records = [self.data.val_records[position] for position in batch.indices]
        found = self.model.predict(batch, features, outline=self.data.val_has_masks)
        self.scores.update(records, found)

    def on_validation_epoch_end(self) -> None:
        self.read_losses()
        progress = self.schedule.progress
        self.scores.tuned = self.thresholds = self.scores.best_thresholds()
        validation = {name: mean.item() for name, mean in self.val_losses.compute().items()}
        images = progress.step * self.settings.data.batch_size
        progress.history.append(
            {
                "step": progress.step,
                "epoch": images / len(self.data.train_records),
                "seconds": progress.seconds,
                "stage": progress.stage + 1,
                "lr": self._lr,
                **loss_row("train", progress.losses),
                **loss_row("val", [validation]),
                **{f"val/{name}": value for name, value in self.scores.compute().items()},
            }
        )
        progress.losses = []
        self.scores.reset()
        self.val_losses.reset()
        stage = progress.stage
        self.schedule.validated(sum(validation.values()))
        self.trainer.should_stop = progress.stage != stage


def loss_row(split: str, steps: list[dict[str, float]]) -> Row:
    """The mean of each loss over some steps, and their sum."""
    means = {name: sum(step[name] for step in steps) / len(steps) for name in LOSSES}
    each = {f"{split}/loss_{name}": mean for name, mean in means.items()}
    return {f"{split}/loss": sum(means.values()), **each}


def _seed(device: torch.device, *key: int) -> None:
    """Make a step's random draws depend on its key, and not on what ran before."""
    generator = torch.default_generator
    if device.type == "cuda":
        generator = torch.cuda.default_generators[device.index]
    generator.manual_seed(hash(key) % 2**63)
