"""`rgbz probe`: what a checkpoint sees in some images, and whether it uses their depth."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from rgbz.collector import importing_torch
from rgbz.console import say
from rgbz.files import write_csv, write_json
from rgbz.formats.depth import match_depth
from rgbz.formats.folders import absolute, suffix_of
from rgbz.formats.images import IMAGE_SUFFIXES, image_size
from rgbz.formats.layouts import NoLabelsError
from rgbz.formats.photos import read_photos
from rgbz.formats.settings import DepthSettings, ReadSettings
from rgbz.sample import Instances, Record, Source
from rgbz.settings import Device, Precision, Settings
from rgbz.training.identity import Fingerprints
from rgbz.training.notes import notes_on
from rgbz.training.selection import Part, for_model, images_of, source_for
from rgbz.training.settings import Logger, RealOnly
from rgbz.training.tracking import tracking

if TYPE_CHECKING:
    from rgbz.checkpoint import Checkpoint

FORMAT = 1


class Config(Settings):
    out: str
    checkpoint: str
    split: Part | None
    limit: PositiveInt | None
    data: RealOnly
    noise: list[Annotated[float, Field(gt=0, le=10)]]
    pictures: NonNegativeInt
    seed: NonNegativeInt
    device: Device
    precision: Precision
    logger: Logger


def run(config: Config) -> None:
    with importing_torch():  # after the config is checked: torch takes seconds
        from rgbz import hardware
        from rgbz.analysis.probe.features import OpenDetector
        from rgbz.analysis.probe.report import probe

    hardware.keep_freed_memory()
    detector = OpenDetector.load(config.checkpoint, config.device, config.precision)
    records, notes = _images(config, detector.checkpoint)
    out = Path(config.out)
    out.mkdir(parents=True, exist_ok=True)
    result = probe(detector, records, config.noise, config.pictures, config.seed, notes)

    verdict = {"verdict": result.verdict.verdict, "sentence": result.verdict.sentences[0]}
    write_json(out / "probe.json", {"format": FORMAT} | verdict | result.figures, indent=2)
    write_csv(out / "probe.csv", (row for rows in result.page.tables.values() for row in rows))
    result.page.save(out / "probe.html")
    with tracking(config.logger, out, "probe", config.model_dump(mode="json"), "probe") as tracker:
        tracker.log({f"probe/{name}": value for name, value in result.figures.items()})
        tracker.page("probe", result.page)

    (chapter,) = result.page.chapters
    for note in chapter.caveats:
        say(f"Note: {note}")
    say(f"Wrote {out / 'probe.html'}\n")
    say("\n".join(sentence for finding in chapter.findings for sentence in finding.sentences))


def _images(config: Config, checkpoint: "Checkpoint") -> tuple[Sequence[Record], list[str]]:
    """The images that `rgbz evaluate` would score, or any without labels; and caveats on them."""
    given, prints = config.data.real, Fingerprints()
    path = given.path
    try:
        if path is not None and suffix_of(path) in IMAGE_SUFFIXES:
            source = _unlabelled(given, checkpoint)
        else:
            source, path = source_for(given, checkpoint)
    except NoLabelsError:
        if path is None or not absolute(path).is_dir():
            raise
        source = _unlabelled(given, checkpoint)

    if not source.classes:
        records = images_of(source, config.split or "all")
    else:
        records = for_model(source, config.split, checkpoint.seen, checkpoint.tested, prints)
    if config.limit is not None and config.limit < len(records):
        records = [records[i] for i in np.linspace(0, len(records) - 1, config.limit, dtype=int)]
    say(f"Probing {len(records):,} of {len(source.records):,} images.")
    return records, notes_on(checkpoint, records, path, prints)


def _unlabelled(given: ReadSettings, checkpoint: "Checkpoint") -> Source:
    """A folder of images, or one image. Depth is read as the run's own was."""
    assert given.path is not None
    path = absolute(given.path)
    depth = DepthSettings(path=given.depth.path, **checkpoint.depth_reading(given.depth))
    if checkpoint.preprocessing.channels == "rgb":
        depth = DepthSettings(path="none")
    if path.is_dir():
        return read_photos(given.model_copy(update={"depth": depth}))
    size, (file,) = image_size(path), match_depth([path], depth)
    return Source("real", (), [Record(path.name, path, size, Instances.of(()), file)])
