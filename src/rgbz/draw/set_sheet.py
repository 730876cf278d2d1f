"""Some of a data set's images, with their labels and depth, as a contact sheet on disk."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from rgbz.draw.sheets import contact_sheet
from rgbz.formats.images import write_image
from rgbz.formats.pixels import load_sample
from rgbz.formats.problems import printable
from rgbz.sample import Record

SHEET = "contact_sheet.jpg"
_FRAMES = 24


def write_sheet(path: Path, records: Sequence[Record], captions: Iterable[str]) -> None:
    write_image(path, contact_sheet(map(load_sample, records), list(map(printable, captions))))


def write_render_sheet(folder: Path, records: Sequence[Record]) -> None:
    """The sheet that every rendered set has in its folder: evenly spaced frames."""
    shown = [records[i] for i in np.unique(np.linspace(0, len(records) - 1, _FRAMES, dtype=int))]
    write_sheet(folder / SHEET, shown, (record.name for record in shown))
