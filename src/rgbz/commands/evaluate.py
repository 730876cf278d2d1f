"""`rgbz evaluate`: score a checkpoint, or any detector's COCO results."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import hydra
from omegaconf import OmegaConf
from pydantic import model_validator

from rgbz.collector import importing_torch, no_collection
from rgbz.console import say, table
from rgbz.errors import UserError
from rgbz.files import write_csv, write_text
from rgbz.metrics.settings import MetricSettings
from rgbz.model.settings import Init
from rgbz.sample import Source
from rgbz.settings import Device, Precision, Settings
from rgbz.training.identity import Fingerprints
from rgbz.training.notes import STAND_IN, model_labelled, notes_on
from rgbz.training.run_folder import RunFolder
from rgbz.training.scoring import Scored, headlines, taken_for
from rgbz.training.selection import Part, for_model, having, source_for, with_results
from rgbz.training.settings import RealOnly, RunSettings
from rgbz.training.sources import read_and_tell

if TYPE_CHECKING:
    from rgbz.checkpoint import Checkpoint
    from rgbz.detector import Detector

_TUNED = "tuned.ckpt"
_COCO = ["init=coco", "backbone=r50", "recipe=torchvision", "data=rgb_real", "data.size=1024"]


class Config(Settings):
    out: str
    checkpoint: str | None
    init: Init | None = None
    predictions: str | None
    categories: str | list[str] | dict[Any, str] | None
    data: RealOnly
    split: Part | None
    tune: bool
    metrics: MetricSettings
    device: Device
    precision: Precision

    @model_validator(mode="before")
    @classmethod
    def _without_trainings_keys(cls, values: dict[str, Any]) -> dict[str, Any]:
        """init=coco brings its anchors along, as it does for `rgbz train`."""
        return {k: v for k, v in values.items() if k in cls.model_fields or "init" not in values}

    @model_validator(mode="after")
    def _one_thing_to_score(self) -> Self:
        given = [key for key in ("checkpoint", "init", "predictions") if getattr(self, key)]
        if len(given) != 1 or (self.init and self.init.name != "coco"):
            raise ValueError("rgbz evaluate needs one of checkpoint=, predictions= and init=coco.")
        if not self.checkpoint and self.data.real.path is None:
            raise ValueError(f"{given[0]}= needs data.real.path=, the labels to score against.")
        if self.tune and self.predictions:
            raise ValueError("tune=true needs a model: results have been through NMS already.")
        return self


def run(config: Config) -> None:
    out = Path(config.out)
    RunFolder(out).refuse_as_out()
    read = config.predictions or (config.checkpoint if config.tune else None)
    if read and Path(read).resolve() in [(out / n).resolve() for n in ("predictions.json", _TUNED)]:
        raise UserError(f"{read} would be overwritten. Choose another out=.")
    with no_collection() if config.predictions else nullcontext():
        scored, notes = _results(config) if config.predictions else _model(config)
        say(headlines(scored.write(out, "stand-in " * (STAND_IN in notes))))
    if scored.names_other_classes:
        say(f"\nAt a score of {config.metrics.score_threshold:g} or more:")
        say(taken_for(scored.confusion))
    write_text(out / "notes.txt", "".join(f"{note}\n" for note in notes))
    for note in notes:
        say(f"Note: {note}")
    say(f"Wrote {out}")


def _results(config: Config) -> tuple[Scored, list[str]]:
    assert config.predictions is not None
    source = read_and_tell(config.data.real, pixels=False)
    found = with_results(source, config.split, Path(config.predictions), config.categories)
    scored = Scored(list(found), list(found.values()), source.classes, config.metrics)
    return scored, model_labelled(config.data.real.path, scored.records, depth=False)


def _model(config: Config) -> tuple[Scored, list[str]]:
    with importing_torch():  # scoring a results file needs no torch
        from rgbz.detector import NO_DEPTH, Detector
        from rgbz.training.testing import score

    checkpoint, prints = _checkpoint(config), Fingerprints()
    source, path = source_for(config.data.real, checkpoint)
    if config.tune:
        source = having(source, "val")
    familiar = prints.of(source.split("val") if config.tune else ()).union(checkpoint.seen)
    records = for_model(source, config.split, familiar, checkpoint.tested, prints)
    detector = Detector(checkpoint, config.device, config.precision)
    if config.tune:
        detector = _tuned(detector, source, prints, config)

    say(f"Scoring {len(records)} of {len(source.records)} images.")
    notes = notes_on(detector.checkpoint, records, path, prints)
    if not set(source.classes) & set(detector.classes):
        notes.append(
            "The model knows none of the data's classes, so only confusion.csv tells anything. "
            "data.real.rename matches classes up."
        )
    if checkpoint.preprocessing.channels == "rgbz" and not any(record.depth for record in records):
        notes.append(NO_DEPTH)
    return score(detector, records, source.classes, config.metrics), notes


def _checkpoint(config: Config) -> "Checkpoint":
    from rgbz.checkpoint import Checkpoint
    from rgbz.training.zero_shot import coco_checkpoint

    if config.checkpoint:
        return Checkpoint.load(config.checkpoint)
    values = OmegaConf.to_container(hydra.compose("train", _COCO), resolve=True)
    return coco_checkpoint(
        RunSettings.model_validate(values).model_copy(update={"init": config.init})
    )


def _tuned(
    detector: "Detector", source: Source, prints: Fingerprints, config: Config
) -> "Detector":
    """Tune on the validation split, and write the model with its new thresholds."""
    from rgbz.detector import Detector
    from rgbz.training.tuning import tune

    before, out = detector.checkpoint, Path(config.out)
    tests = prints.of(source.split("test")).union(before.tested)
    records = [record for record in source.split("val") if prints[record.image] not in tests]
    if config.data.real.path and (familiar := len(prints.of(records).intersection(before.seen))):
        say(f"Note: The model was trained or validated on {familiar} of the images to tune on.")
    tuned, rows = tune(detector, records, source.classes, config.metrics)
    tuned.seen, tuned.resume = sorted(prints.of(records).union(before.seen)), None
    write_csv(out / "tuning.csv", rows)
    tuned.save(out / _TUNED)
    say(f"Boxes on {len(records)} validation images:")
    say(table(list(rows[0]), [list(row.values()) for row in rows]))
    say(
        f"NMS goes from {before.architecture.recipe.nms_threshold:g} to "
        f"{tuned.architecture.recipe.nms_threshold:g}, and the score from {before.threshold:.3f} "
        f"to {tuned.threshold:.3f}. To predict or export with these: checkpoint={out / _TUNED}\n"
    )
    return Detector(tuned, config.device, config.precision)
