"""The DataModule: any number of sources, mixed exactly by share."""

import os
from typing import Any

import numpy as np
import pytorch_lightning as pl
from torch.utils.data import DataLoader, Dataset

from rgbz.batch import Batch
from rgbz.data.batching import alike
from rgbz.data.frames import fitted
from rgbz.data.loading import PlainBatches, TrainingBatches
from rgbz.data.mixing import draw_order, repeats, source_order
from rgbz.data.settings import Preprocessing
from rgbz.data.splits import subset
from rgbz.training.schedule import Schedule
from rgbz.training.sources import Mix


class MixedData(pl.LightningDataModule):
    """One of Lightning's epochs is the steps from now to the next validation.

    Step s always trains on samples s * batch_size onwards, so a resumed run sees just what an
    unbroken one would. With several devices, each takes its part of that batch.
    """

    def __init__(self, mix: Mix, schedule: Schedule, preprocessing: Preprocessing) -> None:
        super().__init__()
        settings = schedule.settings
        self.data, self.schedule, self.preprocessing = settings.data, schedule, preprocessing
        self.names = list(mix.train)
        self.train_records = mix.records
        self.val_records = subset(mix.real.split("val"), settings.trainer.val_images)
        self.val_has_masks = any(record.instances.has_mask.any() for record in self.val_records)

        samples = settings.trainer.max_steps * self.data.batch_size
        self.sources = source_order(list(mix.shares.values()), samples)
        if self.data.order == "renders_first":
            late = np.array([name not in mix.rendered for name in self.names])
            self.sources = self.sources[np.argsort(late[self.sources], kind="stable")]
        repeated = {name: repeats(each, self.data.balance) for name, each in mix.train.items()}
        # Where only some images have depth, having it must not tell the network which is which.
        uneven = any(record.depth is None for record in (*self.train_records, *self.val_records))
        dropout = {"depth_dropout": settings.augment.depth_dropout * uneven}
        self.training = TrainingBatches(
            self.train_records,
            draw_order(repeated, self.sources, settings.seed),
            mix.rendered,
            preprocessing,
            settings.augment.model_copy(update=dropout),
            settings.seed,
        )

    def realised_shares(self, steps: int) -> dict[str, float]:
        """Each source's part of the samples in the first `steps` steps."""
        drawn = self.sources[: steps * self.data.batch_size]
        return {name: float(np.mean(drawn == index)) for index, name in enumerate(self.names)}

    def train_dataloader(self) -> DataLoader:
        assert self.trainer is not None
        rank, ranks, size = self.trainer.global_rank, self.trainer.world_size, self.data.batch_size
        steps = range(self.schedule.progress.step, self.schedule.next_validation())
        keys = [range(step * size + rank, (step + 1) * size, ranks) for step in steps]
        return self._loader(self.training, keys)

    def val_dataloader(self) -> DataLoader:
        assert self.trainer is not None
        shapes = (fitted(record.size, self.data.size) for record in self.val_records)
        keys = alike(shapes, self.data.batch_size)
        # Every process must validate something. The metrics count a repeated image once.
        own = keys[self.trainer.global_rank :: self.trainer.world_size] or keys[:1]
        return self._loader(PlainBatches(self.val_records, self.preprocessing), own)

    def _loader(self, batches: Dataset[Batch], keys: list[Any]) -> DataLoader:
        assert self.trainer is not None
        on_gpu = self.trainer.strategy.root_device.type == "cuda"
        workers = self.data.workers
        if workers is None:
            # On a CPU, a worker would only take a core from the network.
            spare = (os.cpu_count() or 1) // self.trainer.num_devices - 1
            workers = max(0, min(8, spare)) if on_gpu else 0
        return DataLoader(batches, None, sampler=keys, num_workers=workers, pin_memory=on_gpu)
