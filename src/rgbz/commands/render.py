"""`rgbz render`: a labelled data set with depth, and a contact sheet of it."""

from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from rgbz.console import say, table
from rgbz.data.splits import with_splits
from rgbz.draw.set_sheet import SHEET, write_render_sheet
from rgbz.errors import UserError
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from rgbz.sample import Record
from rgbz.synth.folder import ANNOTATIONS
from rgbz.synth.sets import render_set, renderable
from rgbz.synth.settings import RenderSettings


class Config(RenderSettings):
    out: str
    workers: PositiveInt | None = None
    like: ReadSettings = ReadSettings()


def run(config: Config) -> None:
    settings: RenderSettings = config
    like: list[Record] = []
    if config.like.path is not None:
        settings, like = _imitating(settings, config.like)
    out = Path(config.out)
    render_set(settings, out, like, config.workers)
    source = read_source(ReadSettings(path=str(out / ANNOTATIONS)), "rendered", pixels=False)
    write_render_sheet(out, source.records)
    counts = np.bincount(
        np.concatenate([record.instances.labels for record in source.records]),
        minlength=len(source.classes),
    )
    say(table(("class", "objects"), zip(source.classes, counts.tolist(), strict=True)))
    what = "stand-in" if settings.stand_in else settings.scene
    say(f"\n{settings.count:,} {what} frames are in {out}. Look at {out / SHEET}")


def _imitating(settings: RenderSettings, real: ReadSettings) -> tuple[RenderSettings, list[Record]]:
    """The photos' training split, and the settings with the photos' classes unless it names any."""
    source = read_source(real)
    known = renderable(settings)
    classes = settings.classes or [name for name in source.classes if name in known]
    if not classes:
        raise UserError(
            f"None of the classes in {real.path} ({', '.join(source.classes)}) can be rendered. "
            f"Use like.rename to call them {', '.join(known)}, or add your own with meshes=."
        )
    if lacking := [name for name in source.classes if name not in classes]:
        say(f"Not rendered: {', '.join(lacking)}")
    return settings.model_copy(update={"classes": classes}), with_splits(source).split("train")
