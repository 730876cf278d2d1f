"""`rgbz evaluate`: score a checkpoint, or any detector's COCO results."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from rgbz.console import say
from rgbz.data.splits import with_splits
from rgbz.errors import UserError
from rgbz.files import write_text
from rgbz.formats.folders import absolute
from rgbz.formats.read import read_source
from rgbz.formats.results import read_results
from rgbz.formats.settings import DepthSettings, ReadSettings
from rgbz.metrics.settings import MetricSettings
from rgbz.sample import SPLITS, Record, Source, Split
from rgbz.settings import Device, Precision, Settings
from rgbz.training.identity import Fingerprints
from rgbz.training.scoring import Scored, headlines
from rgbz.training.settings import Data
from rgbz.training.sources import STAND_IN_NOTE, about_weights, read_and_tell, real_source

if TYPE_CHECKING:
    from rgbz.checkpoint import Checkpoint


class Sources(Settings):
    real: ReadSettings


class Config(Settings):
    out: str
    checkpoint: str | None
    predictions: str | None
    categories: str | list[str] | dict[Any, str] | None
    data: Sources
    split: Split | Literal["all"] | None
    metrics: MetricSettings
    device: Device
    precision: Precision

    @model_validator(mode="after")
    def _one_thing_to_score(self) -> Self:
        if (self.checkpoint is None) == (self.predictions is None):
            raise ValueError("rgbz evaluate needs either checkpoint= or predictions=.")
        if self.predictions is not None and self.data.real.path is None:
            raise ValueError("predictions= needs data.real.path=, the labels to score against.")
        return self


def run(config: Config) -> None:
    out = Path(config.out)
    if (out / "run.json").exists():
        raise UserError(
            f"{out} is a run's folder, whose figures would be lost. Choose another out=."
        )
    if (
        config.predictions
        and Path(config.predictions).resolve() == (out / "predictions.json").resolve()
    ):
        raise UserError(f"{config.predictions} would be overwritten. Choose another out=.")
    scored, notes = _results(config) if config.checkpoint is None else _model(config)
    say(headlines(scored.write(out, "stand-in " * (STAND_IN_NOTE in notes))))
    write_text(out / "notes.txt", "".join(f"{note}\n" for note in notes))
    for note in notes:
        say(f"Note: {note}")
    say(f"Wrote {out}")


def _results(config: Config) -> tuple[Scored, list[str]]:
    assert config.predictions is not None
    source = read_and_tell(config.data.real, pixels=False)
    split = config.split or ("test" if source.split("test") else None)
    source = _in_splits(source, split or "test") if _has_training(source) or split else source
    # Where ids repeat from split to split, as in Roboflow's exports, only one split can be meant.
    repeats = len({record.id for record in source.records}) < len(source.records)
    named = _chosen(source, split) if split and repeats else source.records
    found = read_results(Path(config.predictions), named, source.classes, config.categories)
    detections = dict(zip(named, found, strict=True))
    covered = {record.split for record, each in detections.items() if len(each)}
    if split in SPLITS and covered and split not in covered:
        other = min(each or "all" for each in covered)
        raise UserError(
            f"{config.predictions} has no result for the {split} split. Try split={other}."
        )
    split = split or (covered.pop() if len(covered) == 1 else None) or "all"
    records = _chosen(source, split)
    say(f"Scoring {len(records)} of {len(source.records)} images (split={split}).")
    return Scored(records, [detections[r] for r in records], source.classes, config.metrics), []


def _has_training(source: Source) -> bool:
    return any(record.split in ("train", None) for record in source.records)


def _model(config: Config) -> tuple[Scored, list[str]]:
    from rgbz.detector import NO_DEPTH, Detector  # scoring a results file needs no torch
    from rgbz.training.testing import score

    assert config.checkpoint is not None
    detector = Detector.load(config.checkpoint, config.device, config.precision)
    checkpoint, given = detector.checkpoint, config.data.real
    trained = Data.model_validate(checkpoint.config["data"])
    notes, prints = about_weights(checkpoint.notes), Fingerprints()
    own = given.path is None or str(absolute(given.path)) == trained.real.path
    where = given.depth.path or (trained.real.depth.path if own else None)
    depth = DepthSettings(path=where, **checkpoint.depth_reading(given.depth))
    given = given.model_copy(update={"depth": depth})
    if own:
        changed = {key: getattr(given, key) for key in given.model_dump(exclude_defaults=True)}
        source = real_source(
            trained.model_copy(update={"real": trained.real.model_copy(update=changed)})
        )
        records = _chosen(source, config.split or "test")
        notes += [STAND_IN_NOTE] * (trained.real.path is None)
    else:
        source = _other_source(given, trained.real.rename or {})
        split = config.split or ("test" if source.split("test") else None)
        records = (
            _chosen(_in_splits(source, split), split)
            if split
            else _unseen(source, checkpoint, prints)
        )
    say(f"Scoring {len(records)} of {len(source.records)} images.")
    seen = set(checkpoint.seen)
    if familiar := sum(prints[record.image] in seen for record in records):
        notes.append(f"The model was trained or validated on {familiar} of these images.")
    if not set(source.classes) & set(detector.classes):
        notes.append(
            f"The model knows {', '.join(detector.classes)}, and the data has none of those, so "
            "only confusion.csv tells anything. data.real.rename matches classes up."
        )
    if checkpoint.preprocessing.channels == "rgbz" and not any(record.depth for record in records):
        notes.append(NO_DEPTH)
    return score(detector, records, source.classes, config.metrics), notes


def _other_source(settings: ReadSettings, rename: dict[str, str]) -> Source:
    """Data that the run never named. Unless told otherwise, it is renamed as the run's own was."""
    if settings.rename is None and rename:
        present = read_source(settings, pixels=False).classes
        inherited = {old: new for old, new in rename.items() if old in present}
        settings = settings.model_copy(update={"rename": inherited or None})
    return read_and_tell(settings)


def _in_splits(source: Source, split: str | None) -> Source:
    """A split that the set lacks is made as training would make it."""
    lacks = split == "train" or (split in SPLITS and not source.split(split))
    return with_splits(source) if lacks else source


def _chosen(source: Source, split: Split | Literal["all"]) -> Sequence[Record]:
    records = source.records if split == "all" else source.split(split)
    if not records:
        raise UserError(f"The data has no images for split={split}. Try split=all.")
    return records


def _unseen(source: Source, checkpoint: "Checkpoint", prints: Fingerprints) -> Sequence[Record]:
    """For a set with no test split: the run's own test images if it has them, or all new ones."""
    seen, tested = set(checkpoint.seen), set(checkpoint.tested)
    if tested and tested <= prints.of(source.records):
        return [record for record in source.records if prints[record.image] in tested]
    records = [record for record in source.records if prints[record.image] not in seen]
    if not records:
        raise UserError("The model was trained or validated on all these images. Try split=all.")
    say("The set has no test split, so all the images that are new to the model are taken.")
    return records
