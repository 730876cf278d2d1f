"""Files for TensorBoard's embedding projector, and the sprite of thumbnails that it shows."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from rgbz.analysis.gap.settings import Space, View
from rgbz.analysis.gap.views import Pictures, resized
from rgbz.files import replacing, write_text
from rgbz.formats.images import write_image

_THUMBNAIL, _LARGEST_SPRITE = 64, 8192
_ENTRY = """embeddings {{
  tensor_name: "{view}, {space}"
  tensor_path: "{view}-{space}.tsv"
  metadata_path: "{view}-labels.tsv"
  sprite {{ image_path: "{view}.jpg" single_image_dim: {side} single_image_dim: {side} }}
}}
"""


def sprite(pixels: np.ndarray, rows: Sequence[int] | np.ndarray, side: int) -> np.ndarray:
    """Those pictures as thumbnails, row after row, on a square sheet."""
    across = _across(len(rows))
    sheet = np.zeros((across, side, across, side, 3), np.uint8)
    for place, row in enumerate(rows):
        sheet[place // across, :, place % across] = resized(pixels[row], side)
    return sheet.reshape(across * side, across * side, 3)


def write_projector(
    folder: Path, views: Mapping[View, Pictures], features: Mapping[tuple[View, Space], np.ndarray]
) -> None:
    sides = {}
    for view, pictures in views.items():
        sides[view] = min(_THUMBNAIL, _LARGEST_SPRITE // _across(len(pictures)))
        thumbnails = sprite(pictures.pixels, range(len(pictures)), sides[view])
        write_image(folder / f"{view}.jpg", thumbnails)
        rows = [("source and class", "class", "source", "background", "image")] + [
            (f"{i.record.source} {i.name}", i.name, i.record.source, i.background, i.record.name)
            for i in pictures.items
        ]
        # The projector splits on tabs and line ends, and knows no quoting.
        lines = ("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in rows)
        write_text(folder / f"{view}-labels.tsv", "".join(lines))
    for (view, space), values in features.items():
        with replacing(folder / f"{view}-{space}.tsv") as scratch:
            np.savetxt(scratch, values, "%.5g", "\t")
    entries = (_ENTRY.format(view=view, space=space, side=sides[view]) for view, space in features)
    write_text(folder / "projector_config.pbtxt", "".join(entries))


def _across(count: int) -> int:
    return math.ceil(math.sqrt(count))
