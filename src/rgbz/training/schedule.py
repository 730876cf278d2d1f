"""Where a run stands, and what follows from that: its stage, learning rate and next validation."""

import math

import numpy as np
from pydantic import BaseModel

from rgbz.model.settings import Policy
from rgbz.training.settings import RunSettings

Row = dict[str, int | float | None]


class Progress(BaseModel):
    """With the weights and the optimiser's state, this is all that resuming needs.

    Attributes:
        losses: each step's losses since the last validation.
        stale: how many validations in a row have not lowered `lowest_loss` in this stage.
        plateau: the factor by which plateaus have cut this stage's learning rate.
    """

    step: int = 0
    stage: int = 0
    stage_start: int = 0
    seconds: float = 0
    losses: list[dict[str, float]] = []
    history: list[Row] = []
    best_score: float | None = None
    lowest_loss: float | None = None
    stale: int = 0
    plateau: float = 1


class Schedule:
    def __init__(self, settings: RunSettings, progress: Progress) -> None:
        self.settings, self.progress = settings, progress
        steps, lengths = settings.trainer.max_steps, np.array(settings.freeze.lengths)
        ends = np.rint(lengths.cumsum() / lengths.sum() * steps).astype(int)
        planned = zip(settings.freeze.stages, np.diff(ends, prepend=0).tolist(), strict=True)
        self.stages: list[tuple[Policy, int]] = [stage for stage in planned if stage[1]]
        self.interval = math.ceil(steps / settings.trainer.validations)

    @property
    def done(self) -> bool:
        return self.progress.stage == len(self.stages)

    @property
    def policy(self) -> Policy:
        return self.stages[self.progress.stage][0]

    def next_validation(self) -> int:
        start, length = self.progress.stage_start, self.stages[self.progress.stage][1]
        due = ((self.progress.step - start) // self.interval + 1) * self.interval
        return start + min(due, length)

    def rate(self) -> float:
        """The factor on the learning rates for the coming step. Each stage warms up afresh."""
        optimiser, progress = self.settings.optimiser, self.progress
        step, length = progress.step - progress.stage_start, self.stages[progress.stage][1]
        warmth = min(1, (step + 1) / max(min(optimiser.warmup_steps, length // 4), 1))
        if optimiser.decay == "cosine":
            return warmth * (1 + math.cos(math.pi * step / length)) / 2
        return warmth * progress.plateau

    def validated(self, loss: float) -> None:
        """Cut the rate on a plateau, and end a stage that is over or has stopped improving."""
        optimiser, progress = self.settings.optimiser, self.progress
        if progress.lowest_loss is None or loss < progress.lowest_loss:
            progress.lowest_loss, progress.stale = loss, 0
        else:
            progress.stale += 1
            if optimiser.decay == "plateau" and progress.stale % optimiser.plateau_patience == 0:
                progress.plateau *= optimiser.plateau_factor
        over = progress.step - progress.stage_start == self.stages[progress.stage][1]
        if over or progress.stale == self.settings.freeze.patience:
            progress.stage, progress.stage_start = progress.stage + 1, progress.step
            progress.lowest_loss, progress.stale, progress.plateau = None, 0, 1
