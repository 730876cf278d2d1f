"""What to render next: the real objects that lie farthest from any render."""

from collections.abc import Sequence

import numpy as np

from rgbz.analysis.gap.distances import squared_distances
from rgbz.analysis.gap.views import Pictures
from rgbz.draw.page import Exhibit, Picture, Table
from rgbz.draw.sheets import grid, side_by_side

_PAIRS_AT_ONCE = 2**24
_COLUMNS, _SHOWN, _CLASSES_SHOWN = 5, 20, 12


def nearest(these: np.ndarray, those: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of these [A, D], the position of the nearest of those [B, D], and its distance."""
    parts = np.array_split(these, 1 + len(these) * len(those) // _PAIRS_AT_ONCE)
    found = np.concatenate([squared_distances(part, those).argmin(axis=1) for part in parts])
    return found, np.linalg.norm(these - those[found], axis=1)


def exhibits(pictures: Pictures, features: np.ndarray, where: str) -> list[Exhibit]:
    """`where` names the view and the space."""
    real, rendered = np.flatnonzero(pictures.real), np.flatnonzero(~pictures.real)
    partners, apart = np.zeros(len(pictures), int), np.zeros(len(pictures))
    for these, those in ((real, rendered), (rendered, real)):
        found, apart[these] = nearest(features[these], features[those])
        partners[these] = those[found]
    order = np.argsort(-apart, kind="stable")
    lacking, spare = order[pictures.real[order]], order[~pictures.real[order]]

    def varied(rows: np.ndarray, count: int) -> list[int]:
        return rows[
            np.sort(np.unique(pictures.groups[rows], return_index=True)[1])[:count]
        ].tolist()

    def sheet(rows: Sequence[int]) -> np.ndarray:
        tiles = [side_by_side([pictures.pixels[i], pictures.pixels[partners[i]]]) for i in rows]
        names = pictures.names
        captions = [f"{names[i]} | {names[partners[i]]}: {apart[i]:.1f}" for i in rows]
        return grid(tiles, captions, _COLUMNS)

    def described(row: int, prefix: str = "") -> dict[str, str]:
        item = pictures.items[row]
        box = " ".join(f"{edge:.0f}" for edge in item.record.instances.boxes[item.position])
        cells = {"image": item.record.name, "class": item.name, "box": box}
        return {prefix + key: cell for key, cell in cells.items()}

    rows = [
        described(i)
        | {"distance": float(apart[i]), "nearest source": str(pictures.sources[partners[i]])}
        | described(partners[i], "nearest ")
        for i in lacking
    ]
    by_class = [
        row
        for name in list(dict.fromkeys(pictures.names[lacking]))[:_CLASSES_SHOWN]
        for row in varied(lacking[pictures.names[lacking] == name], _COLUMNS)
    ]
    called = pictures.sources[0]
    return [
        Picture.of_photos(
            "wanted",
            f"The {called} pictures farthest from any render",
            f"Among {where}. Each has its nearest render on its right, with both classes and the "
            f"distance, whose median is {np.median(apart[real]):.1f}. A group appears once.",
            sheet(varied(lacking, _SHOWN)),
        ),
        Picture.of_photos("wanted_by_class", "The farthest of each class", "", sheet(by_class)),
        Picture.of_photos(
            "unneeded",
            f"The renders farthest from any {called} picture",
            f"Each has its nearest {called} picture on its right.",
            sheet(varied(spare, _SHOWN)),
            folded=True,
        ),
        Table(
            "wanted",
            "Their files",
            "tables/wanted.csv lists them all. A box is x0 y0 x1 y1.",
            rows,
            rows[:_SHOWN],
            folded=True,
        ),
    ]
