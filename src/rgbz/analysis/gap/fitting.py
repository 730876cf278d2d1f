"""Training one VAE on the pictures of all views, and what it then makes of each picture."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor
from tqdm import tqdm

from rgbz import hardware
from rgbz.analysis.gap.settings import GapSettings
from rgbz.analysis.gap.vae import Losses, Vae
from rgbz.analysis.gap.views import SIDE, Group, Pictures, group_of
from rgbz.console import progress
from rgbz.errors import UserError
from rgbz.sample import Record
from rgbz.training.fitting import plain_endings, quiet_lightning
from rgbz.training.tracking import Tracker

_VALIDATIONS = 20
_VALIDATION_BATCHES = 12
_SHIFT = 8  # pixels: half a cell of latents


@dataclass(frozen=True)
class Fitted:
    """A trained VAE, on arrays.

    Attributes:
        held_out: the groups that it was not trained on.
        history: a row for each validation: step, train/loss, val/loss and so on.
    """

    vae: Vae
    held_out: set[Group]
    history: list[dict[str, float]]

    def unseen(self, pictures: Pictures) -> np.ndarray:
        """bool [N]."""
        return _among(pictures, self.held_out)

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        return self.vae.encode(self._tensor(pixels))[0].cpu().numpy()

    def draw(self, latents: np.ndarray) -> np.ndarray:
        return self.vae.draw(self._tensor(latents)).cpu().numpy()

    def losses(self, pixels: np.ndarray) -> np.ndarray:
        """[B, 2]: each picture's loss and its excess."""
        losses = self.vae.losses(self._tensor(pixels))
        return torch.stack([losses.loss, losses.excess], dim=1).cpu().numpy()

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, device=self.vae.device)


def fit(views: Sequence[Pictures], settings: GapSettings, tracker: Tracker) -> Fitted:
    rng = np.random.default_rng(settings.seed)
    records = list(dict.fromkeys(item.record for pictures in views for item in pictures.items))
    held_out = hold_out(records, settings.vae.validation, rng)
    if not held_out:
        raise UserError(
            "The VAE needs a source with two groups of images, to validate on one of them. Add "
            "images, or do without it: spaces=[dinov2]."
        )
    steps, size = settings.vae.steps, settings.vae.batch_size
    unseen = [_among(pictures, held_out) for pictures in views]
    validation = list(_batches(views, unseen, min(steps, _VALIDATION_BATCHES), size, rng))
    device = hardware.pick_device(settings.device)
    torch.manual_seed(settings.seed)
    vae = Vae(settings.vae, hardware.pick_precision(settings.precision, device))
    with quiet_lightning(), progress(None, "Training the VAE", steps, "step") as bar:
        history = _History(tracker, bar)
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=1,
            plugins=[LightningEnvironment()],
            callbacks=[history],
            max_steps=steps,
            val_check_interval=math.ceil(steps / _VALIDATIONS),
            barebones=True,
        )
        with plain_endings(trainer):
            training = _batches(views, [~each for each in unseen], steps, size, rng, moved=True)
            trainer.fit(vae, training, torch.utils.data.DataLoader(validation, batch_size=None))  # type: ignore[arg-type]
    return Fitted(vae.to(device).eval().requires_grad_(False), held_out, history.rows)


def hold_out(records: Sequence[Record], share: float, rng: np.random.Generator) -> set[Group]:
    """Whole groups, making about this share of each source's images, and never all of them.

    A validation split's groups go first, so that a detector was not trained on them either.
    """
    sources: dict[str, dict[Group, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        sources[record.source][group_of(record)].append(record)
    held_out = set()
    for groups in sources.values():
        room = share * sum(map(len, groups.values()))
        order = sorted(groups, key=lambda group: (groups[group][0].split != "val", rng.random()))
        taken = []
        for group in order:
            if len(groups[group]) <= room + 0.5:
                taken.append(group)
                room -= len(groups[group])
        taken = taken or [min(order, key=lambda group: len(groups[group]))]
        held_out.update(taken[: len(groups) - 1])
    return held_out


def _among(pictures: Pictures, groups: set[Group]) -> np.ndarray:
    return np.array([group_of(item.record) in groups for item in pictures.items])


def _batches(
    views: Sequence[Pictures],
    allowed: Sequence[np.ndarray],
    count: int,
    size: int,
    rng: np.random.Generator,
    moved: bool = False,
) -> Iterator[Tensor]:
    """Real pictures come as often as renders, or the latents would describe renders alone."""
    pools = [
        (pictures.pixels, np.flatnonzero(usable & side))
        for pictures, usable in zip(views, allowed, strict=True)
        for side in (pictures.real, ~pictures.real)
        if (usable & side).any()
    ]
    for _ in range(count):
        chosen = (pools[i] for i in rng.integers(len(pools), size=size))
        batch = [pixels[rng.choice(pool)] for pixels, pool in chosen]
        yield torch.from_numpy(np.stack([_moved(p, rng) for p in batch] if moved else batch))


def _moved(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Flipped and shifted at random, or a few hundred photos would be learnt by heart."""
    (top, left), (down, across) = rng.integers(2 * _SHIFT, size=2), rng.choice([1, -1], 2)
    padded = cv2.copyMakeBorder(picture, _SHIFT, _SHIFT, _SHIFT, _SHIFT, cv2.BORDER_REFLECT)
    return padded[top : top + SIDE, left : left + SIDE][::down, ::across]


class _History(pl.Callback):
    """The mean of each loss since the last validation."""

    def __init__(self, tracker: Tracker, bar: tqdm) -> None:
        self.tracker, self.bar = tracker, bar
        self.rows: list[dict[str, float]] = []
        self.recent: dict[str, list[float]] = defaultdict(list)

    def on_train_batch_end(self, trainer: Any, vae: Any, outputs: Any, *_: Any) -> None:
        self._note("train", outputs)
        self.bar.update()

    def on_validation_batch_end(self, trainer: Any, vae: Any, outputs: Any, *_: Any) -> None:
        self._note("val", outputs)

    def on_validation_end(self, trainer: pl.Trainer, vae: Any) -> None:
        means = {name: float(np.mean(values)) for name, values in self.recent.items()}
        self.rows.append({"step": trainer.global_step, **means})
        self.tracker.log(self.rows[-1])
        self.recent.clear()

    def _note(self, split: str, outputs: dict[str, Tensor]) -> None:
        if not outputs["loss"].isfinite():
            raise UserError("The VAE's loss is no longer finite. Lower vae.lr.")
        for name in Losses._fields:
            self.recent[f"{split}/{name}"].append(outputs[name].item())
