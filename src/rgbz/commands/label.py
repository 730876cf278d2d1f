"""`rgbz label`: a new data set, with machine-made masks or depth added."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from rgbz.console import say
from rgbz.data.splits import limited, subset
from rgbz.draw.set_sheet import write_sheet
from rgbz.errors import UserError
from rgbz.formats.folders import absolute
from rgbz.formats.layouts import NoLabelsError
from rgbz.formats.photos import read_photos
from rgbz.formats.problems import printable, summarise, write_problems
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from rgbz.labelling.folder import check_apart
from rgbz.labelling.sets import Labelled, label_set
from rgbz.labelling.settings import LabelSettings
from rgbz.sample import Record, Source
from rgbz.settings import Fraction


class Config(ReadSettings, LabelSettings):
    path: str
    limit: PositiveInt | None
    share: Fraction | None
    pictures: NonNegativeInt
    out: Path


def run(config: Config) -> None:
    path, out = absolute(config.path), absolute(config.out)
    if path.is_dir():  # before reading, which an earlier output in there could confuse
        check_apart(out, path)
    source = _read(config)
    if config.limit is not None:
        source = limited(source, config.limit)
    labelled = label_set(source, path, config, out)
    if labelled is None:
        say(f"{config.out} already holds this set, and was left as it is.")
        return
    if problems := labelled.source.problems:
        write_problems(out / "problems.csv", problems)
        lines = ["Problems, all of which are in problems.csv:", *summarise(problems, 3), ""]
        say(printable("\n".join(lines)))
    say(_summary(labelled, config))
    if config.pictures:
        write_sheet(out / "contact_sheet.png", *_to_check(labelled, config.pictures))
        say(f"Look at {config.out / 'contact_sheet.png'}")


def _read(config: Config) -> Source:
    try:
        return read_source(config)
    except NoLabelsError:
        if config.using == "boxes" or not absolute(config.path).is_dir():
            raise
    if config.rename:
        raise UserError(f"{config.path} has no classes to rename. Name them with class_name=.")
    return read_photos(config)


def _summary(labelled: Labelled, config: Config) -> str:
    records = labelled.source.records
    masks = sum(len(made.masks) for made in labelled.made)
    maps = sum(made.depth for made in labelled.made)
    what = "depth maps" if config.using == "monocular" else "masks"
    lines = [f"{len(records):,} images are in {config.out}"]
    if masks or maps:
        lines.append(f"{masks or maps:,} {what} are machine-made, by {config.maker}.")
    else:
        lines.append(f"No {what} were made. replace=true remakes those that the set has.")
    if maps and any(r.depth and not m.depth for r, m in zip(records, labelled.made, strict=True)):
        lines.append("The other images keep their own depth; replace=true would estimate all.")
    if masks:
        lines.append("Scores against these masks measure agreement with their maker.")
    return "\n".join(lines)


def _to_check(labelled: Labelled, count: int) -> tuple[list[Record], list[str]]:
    """Images and their captions: first those with SAM's least sure masks, then an even spread."""
    made = dict(zip(labelled.source.records, labelled.made, strict=True))
    changed = [record for record, own in made.items() if own.masks or own.depth] or list(made)
    doubt = {
        record: min(confidences)
        for record in changed
        if (confidences := [m.confidence for m in made[record].masks if m.confidence is not None])
    }
    shown = sorted(doubt, key=doubt.__getitem__)[: count // 3]
    shown += subset([record for record in changed if record not in shown], count - len(shown))
    captions = [
        f"{doubt[record]:.2f} sure: {record.image.name}" if record in doubt else record.image.name
        for record in shown
    ]
    return shown, captions
