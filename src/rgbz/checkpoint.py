"""A checkpoint: all that is needed to predict, as plain data that loads without running code."""

import os
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import BaseModel, ConfigDict, ValidationError
from torch import Tensor

from rgbz.data.settings import Preprocessing
from rgbz.errors import UserError
from rgbz.files import replacing
from rgbz.formats.settings import DepthSettings
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.model.pretrained import CHECKPOINT_FORMAT, read_tensors, weights_file
from rgbz.model.settings import Architecture


class Checkpoint(BaseModel):
    """The contents of a .ckpt file.

    Attributes:
        thresholds: the score thresholds that were best on validation, for "box" and "mask".
        category_ids: the training data's own id for each class, for writing COCO results.
        seen: a fingerprint of each real image that was trained or validated on, in this run or in
            one that it started from.
        tested: the same for the test split.
        notes: caveats that go wherever this model's figures go.
        config: the run's settings.
        resume: in last.ckpt only, the optimiser's state and the run's progress.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    rgbz_format: int = CHECKPOINT_FORMAT
    architecture: Architecture
    preprocessing: Preprocessing
    state_dict: dict[str, Tensor] = {}
    step: int = 0
    thresholds: dict[str, float | None] = {}
    category_ids: dict[str, int] = {}
    seen: list[int] = []
    tested: list[int] = []
    notes: list[str] = []
    config: dict[str, Any] = {}
    resume: dict[str, Any] | None = None

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a checkpoint, or the best one in a run's folder."""
        path = weights_file(path)
        stored = read_tensors(path)
        if not isinstance(stored, dict) or "rgbz_format" not in stored:
            raise UserError(
                f"{path} is not an rgbz checkpoint. To start training from another tool's "
                "weights, pass them to `rgbz train` as init.path=."
            )
        try:
            return cls.model_validate(stored)
        except ValidationError as error:
            raise UserError(f"{path} is damaged: {error.errors()[0]['loc']} is wrong.") from None

    @property
    def threshold(self) -> float:
        """The least score worth showing: the best on validation, or 0.5 if none was found."""
        tuned = self.thresholds.get("box")
        return 0.5 if tuned is None else tuned

    def depth_reading(self, given: DepthSettings) -> dict[str, Any]:
        """A depth file's scale, kind and missing: as given, or else as the run's own were read.

        A map of another kind than the run's is from another sensor, so it inherits nothing.
        """
        trained = self.config.get("data", {}).get("real", {}).get("depth", {})
        if given.kind not in (None, trained.get("kind") or "distance"):
            trained = {}
        how = given.model_dump(exclude={"path"})
        return {key: trained.get(key) if value is None else value for key, value in how.items()}

    def save(self, path: Path) -> None:
        save_tensors(path, self.model_dump() | {"rgbz_format": CHECKPOINT_FORMAT})

    def model(self) -> MaskRCNN:
        with torch.device("meta"):  # random weights would take longer to draw than these to read
            model = MaskRCNN(self.architecture)
        try:
            model.load_state_dict(self.state_dict, assign=True)
        except RuntimeError as error:
            raise UserError(
                "The checkpoint is damaged: its weights do not fit the model that it describes."
            ) from error
        return model


def save_tensors(path: Path, value: object) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        try:
            torch.save(value, file)
        except RuntimeError as error:  # how torch reports a failed write
            raise UserError(f"Could not write {path}. Is the disk full?") from error
        file.flush()
        os.fsync(file.fileno())
