"""Many pictures on one sheet. Samples are shrunk as they arrive, so large photos cost little."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from rgbz.draw.fonts import font_for
from rgbz.draw.overlay import colour_depth, overlay, resized
from rgbz.sample import Instances, Sample

TILE = 320
_PAPER, _INK = (28, 30, 34), (226, 228, 232)
_GAP, _SEAM, _TEXT, _CAPTION = 10, 2, 12, 20


def contact_sheet(
    samples: Iterable[Sample], captions: Sequence[str] | None = None, tile: int = TILE
) -> np.ndarray:
    """uint8 [H, W, 3]: each sample with its labels, and its depth beside it where it has any."""
    rows = ([overlay(s.rgb, s.instances, tile), *_depth_panel(s, tile)] for s in samples)
    return grid([side_by_side(panels) for panels in rows], captions)


def comparison(sample: Sample, found: Instances, tile: int = TILE) -> np.ndarray:
    """Truth, prediction and any depth, side by side. A name has one colour in both."""
    classes = tuple(dict.fromkeys(sample.instances.classes + found.classes))
    panels = {
        "truth": overlay(sample.rgb, sample.instances, tile),
        "prediction": overlay(sample.rgb, found.relabelled(classes), tile),
    }
    panels.update(("depth", panel) for panel in _depth_panel(sample, tile))
    return side_by_side([_headed(panel, title) for title, panel in panels.items()])


def side_by_side(panels: Sequence[np.ndarray]) -> np.ndarray:
    """Pictures of one height in a row, with a seam between them."""
    seam = np.full((len(panels[0]), _SEAM, 3), _PAPER, np.uint8)
    return np.hstack([part for panel in panels for part in (seam, panel)][1:])


def grid(
    tiles: Iterable[np.ndarray], captions: Sequence[str] | None = None, columns: int | None = None
) -> np.ndarray:
    """uint8 tiles [h, w, 3] of any sizes, in rows, each over its caption.

    Unless `columns` is given, the sheet is about as wide as a screen is for its height.
    """
    tiles = list(tiles)
    if not tiles:
        return np.full((_GAP, _GAP, 3), _PAPER, np.uint8)
    width = max(tile.shape[1] for tile in tiles)
    if columns is None:
        height = max(tile.shape[0] for tile in tiles)
        most = max(1, round(math.sqrt(1.5 * len(tiles) * height / width)))
        columns = math.ceil(len(tiles) / math.ceil(len(tiles) / most))
    under = _GAP + (0 if captions is None else _CAPTION)
    heights = [max(map(len, tiles[i : i + columns])) for i in range(0, len(tiles), columns)]
    tops = np.cumsum([_GAP] + [height + under for height in heights]).tolist()
    sheet = Image.new("RGB", (_GAP + columns * (width + _GAP), tops[-1]), _PAPER)
    for i, tile in enumerate(tiles):
        left, top = _GAP + i % columns * (width + _GAP), tops[i // columns]
        sheet.paste(Image.fromarray(tile), (left, top))
        if captions is not None:
            _write(sheet, captions[i], left, top + len(tile), width)
    return np.array(sheet)


def _depth_panel(sample: Sample, tile: int) -> list[np.ndarray]:
    return [] if sample.depth is None else [colour_depth(resized(sample.depth, tile, blend=False))]


def _headed(panel: np.ndarray, title: str) -> np.ndarray:
    strip = Image.new("RGB", (panel.shape[1], _CAPTION), _PAPER)
    _write(strip, title, 0, 0, strip.width)
    return np.vstack([np.asarray(strip), panel])


def _write(sheet: Image.Image, text: str, left: int, top: int, room: int) -> None:
    """One line of text. Too long a one loses its middle, since file names differ at the end."""
    whole = text = " ".join(text.split())
    font = font_for(text, _TEXT)
    kept = min(len(whole) // 2, room // 4)
    while font.getlength(text) > room and kept > 0:
        text = f"{whole[:kept]}…{whole[-kept:]}"
        kept -= 1
    ImageDraw.Draw(sheet).text((left, top + _CAPTION / 2), text, _INK, font, anchor="lm")
