"""The contact sheet that every rendered set has in its folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rgbz.draw.sheets import contact_sheet
from rgbz.formats.images import write_image
from rgbz.formats.pixels import load_sample
from rgbz.sample import Record

SHEET = "contact_sheet.jpg"
_FRAMES = 24


def write_sheet(folder: Path, records: Sequence[Record]) -> None:
    shown = [records[i] for i in np.unique(np.linspace(0, len(records) - 1, _FRAMES, dtype=int))]
    sheet = contact_sheet(map(load_sample, shown), [record.name for record in shown])
    write_image(folder / SHEET, sheet)
