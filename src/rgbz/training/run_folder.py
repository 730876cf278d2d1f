"""What a run leaves on disk. Reading it needs neither torch nor the data."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from rgbz.errors import UserError
from rgbz.files import write_json

FORMAT = 1


class SourceUse(BaseModel):
    """One source's part in training: its images, its stated share, and the share it really had."""

    images: int
    share: float
    realised: float


class RunInfo(BaseModel):
    """The contents of run.json, which is written last: a run that has one is finished.

    Attributes:
        id: a digest of the settings, the data and rgbz's code.
        code: a digest of that code alone.
        test_id: a digest of the test split. Runs that share it can be compared image by image.
        started: seconds since the epoch.
        overrides: what the command line set, in its order, as in {"backbone": "r50"}.
        choices: the option taken from each config group, whether named or by default.
        position: the job's place in its sweep, from 0.
        stand_in: whether rendered images stood in for the real source.
        notes: caveats that go wherever this run's figures go.
        thresholds: the score thresholds that were best on validation, for "box" and "mask".
    """

    format: int = FORMAT
    name: str
    id: str
    code: str
    test_id: str
    started: float
    seconds: float
    overrides: dict[str, str]
    choices: dict[str, str]
    position: int
    seed: int
    steps: int
    best_step: int
    channels: str
    classes: list[str]
    sources: dict[str, SourceUse]
    stand_in: bool
    notes: list[str]
    thresholds: dict[str, float | None]


@dataclass(frozen=True)
class RunFolder:
    """The files of one run."""

    path: Path

    @property
    def config(self) -> Path:
        """Every setting, resolved, as YAML."""
        return self.path / "config.yaml"

    @property
    def best(self) -> Path:
        return self.path / "best.ckpt"

    @property
    def last(self) -> Path:
        """All that is needed to resume; removed when the run ends."""
        return self.path / "last.ckpt"

    @property
    def history(self) -> Path:
        """A row a validation: step, epoch, seconds, lr, train/loss*, val/loss*, val/box/F1..."""
        return self.path / "history.csv"

    @property
    def metrics(self) -> Path:
        """The test split's figures, flat. An RGB-Z run repeats them under depth_blanked/."""
        return self.path / "metrics.json"

    @property
    def predictions(self) -> Path:
        """The test split's detections, as COCO results."""
        return self.path / "predictions.json"

    @property
    def truth(self) -> Path:
        """The test split's labels and groups, in COCO form, with the ids of `predictions`."""
        return self.path / "truth.json"

    @property
    def finished(self) -> bool:
        return (self.path / "run.json").exists()

    def finish(self, info: RunInfo) -> None:
        write_json(self.path / "run.json", info.model_dump(), indent=2)
        self.last.unlink(missing_ok=True)

    def refuse_as_out(self) -> None:
        """For a command that writes files with the same names as a run's."""
        if self.finished or self.last.exists():
            raise UserError(
                f"{self.path} is a run's folder, whose results would be lost. Choose another out=."
            )

    def info(self) -> RunInfo:
        stored = json.loads((self.path / "run.json").read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{self.path} was written by a newer rgbz. Upgrade rgbz to open it.")
        return RunInfo.model_validate(stored)


def clear_scraps(folder: Path) -> None:
    """Remove what a killed process was in the midst of writing. Hold the folder's lock."""
    for scrap in folder.glob(".partial-*"):
        scrap.unlink()
