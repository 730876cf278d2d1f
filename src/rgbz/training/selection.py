"""Which images a model or a results file is scored on."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from rgbz.console import say
from rgbz.data.splits import with_splits
from rgbz.errors import UserError
from rgbz.formats.folders import absolute
from rgbz.formats.read import read_source
from rgbz.formats.results import Categories, read_results
from rgbz.formats.settings import DepthSettings, ReadSettings
from rgbz.sample import Instances, Record, Source, Split
from rgbz.training.identity import Fingerprints
from rgbz.training.settings import Data
from rgbz.training.sources import read_and_tell, real_source

if TYPE_CHECKING:
    from rgbz.checkpoint import Checkpoint

Part = Split | Literal["all"]


def source_for(given: ReadSettings, checkpoint: "Checkpoint") -> tuple[Source, str | None]:
    """The data, read as the run read its own but for what is given; and its path, if it has one."""
    trained = Data.model_validate(checkpoint.config["data"])
    own = given.path is None or str(absolute(given.path)) == trained.real.path
    where = given.depth.path or (trained.real.depth.path if own else None)
    depth = DepthSettings(path=where, **checkpoint.depth_reading(given.depth))
    given = given.model_copy(update={"depth": depth})
    if own:
        changed = {key: getattr(given, key) for key in given.model_dump(exclude_defaults=True)}
        real = trained.real.model_copy(update=changed)
        return real_source(trained.model_copy(update={"real": real})), real.path
    if given.rename is None and trained.real.rename:
        present = read_source(given, pixels=False).classes
        inherited = {old: new for old, new in trained.real.rename.items() if old in present}
        given = given.model_copy(update={"rename": inherited or None})
    return read_and_tell(given), given.path


def having(source: Source, split: Part) -> Source:
    """The set, split as training would split it if it lacks this split or must cut it down."""
    whole = split == "all" or (split != "train" and source.split(split))
    return source if whole else with_splits(source)


def images_of(source: Source, split: Part) -> Sequence[Record]:
    records = source.records if split == "all" else source.split(split)
    if not records:
        raise UserError(f"The data has no images for split={split}. Try split=all.")
    return records


def for_model(
    source: Source,
    split: Part | None,
    seen: Collection[int],
    tested: Collection[int],
    prints: Fingerprints,
) -> Sequence[Record]:
    """The named split, or the test split, or the run's own test images, or all that are new."""
    if split := split or ("test" if source.split("test") else None):
        return images_of(having(source, split), split)
    seen, tested = set(seen), set(tested)
    if tested and tested <= prints.of(source.records):
        return [record for record in source.records if prints[record.image] in tested]
    records = [record for record in source.records if prints[record.image] not in seen]
    if not records:
        raise UserError("The model was trained or validated on all these images. Try split=all.")
    say("The set has no test split, so all the images that are new to the model are taken.")
    return records


def with_results(
    source: Source, split: Part | None, file: Path, categories: Categories
) -> dict[Record, Instances]:
    """The images to score, with a file's detections on each.

    With no split named and no test split, they are the one split that the results cover, or all.
    """
    split = split or ("test" if source.split("test") else None)
    if split or any(record.split in ("train", None) for record in source.records):
        source = having(source, split or "test")
    # Where ids repeat from split to split, as in Roboflow's exports, only one split can be meant.
    repeats = len({record.id for record in source.records}) < len(source.records)
    named = images_of(source, split) if split and repeats else source.records
    found = dict(zip(named, read_results(file, named, source.classes, categories), strict=True))
    covered: set[Part] = {record.split or "all" for record, each in found.items() if len(each)}
    split = split or (min(covered) if len(covered) == 1 else "all")
    if covered and split not in {*covered, "all"}:
        raise UserError(f"{file} has no result for the {split} split. Try split={min(covered)}.")
    records = images_of(source, split)
    say(f"Scoring {len(records)} of {len(source.records)} images (split={split}).")
    return {record: found[record] for record in records}
