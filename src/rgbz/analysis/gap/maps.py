"""Each space on a plane, by PCA and then UMAP (Dale 2020, 4.3), to explore and as plots."""

import os
import warnings
from collections.abc import Mapping
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from rgbz.analysis.gap.projector import sprite
from rgbz.analysis.gap.settings import Space, View
from rgbz.analysis.gap.views import Pictures
from rgbz.console import progress
from rgbz.draw import plots
from rgbz.draw.page import Exhibit, Interactive, Picture
from rgbz.extras import require

_COMPONENTS, _NEIGHBOURS = 200, 15
_LEAST_POINTS = 4
_THUMBNAIL = 56
_BACKGROUNDS = {
    "blue": "#2b7fd4",
    "green": "#3a9a4a",
    "warm": "#e08a2b",
    "pale": "#c9ced6",
    "grey": "#7d848d",
    "dark": "#1c1e22",
}


def check_umap() -> None:
    """Say now if it is missing. Importing it compiles code for many seconds, so that waits."""
    if find_spec("umap") is None:
        _umap()


def planes(features: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Features [N, D] as points [N, 2], for "UMAP" and for "PCA"."""
    centred = features - features.mean(axis=0)
    components = centred @ np.linalg.svd(centred, full_matrices=False)[2][:_COMPONENTS].T
    umap = _umap().UMAP(
        n_neighbors=min(_NEIGHBOURS, len(features) - 1),
        init="pca",
        n_epochs=200,
        random_state=seed,
        n_jobs=1,
        compatibility_layout=True,
    )
    return {"UMAP": umap.fit_transform(components), "PCA": components[:, :2]}


def evenly(sources: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` positions, in random order, with as many from each source as it has."""
    turns = np.zeros(len(sources))
    for source in np.unique(sources):
        turns[sources == source] = rng.permutation(np.count_nonzero(sources == source))
    return rng.permutation(np.argsort(turns, kind="stable")[:count])


def exhibits(
    views: Mapping[View, Pictures],
    features: Mapping[tuple[View, Space], np.ndarray],
    points: int,
    seed: int,
) -> list[Exhibit]:
    rng = np.random.default_rng(seed)
    shown = {view: evenly(pictures.sources, points, rng) for view, pictures in views.items()}
    data = {
        view: _described(views[view], rows)
        for view, rows in shown.items()
        if len(rows) >= _LEAST_POINTS
    }
    if not data:
        return []
    colours = {
        "class": _coloured(sorted({n for each in views.values() for n in each.names.tolist()}), 1),
        "source": _coloured(list(dict.fromkeys(next(iter(views.values())).sources.tolist())), 0),
        "background": _BACKGROUNDS,
    }
    for view, space in progress([key for key in features if key[0] in data], "Mapping", unit="map"):
        found = planes(features[view, space][shown[view]], seed)
        data[view]["spaces"][space] = {name: _on_a_square(each) for name, each in found.items()}
    explorer = Interactive(
        "map",
        "Explore",
        "Point at a picture to see it, click a name to hide it, drag to pan, and pinch or hold "
        "Ctrl and scroll to zoom. Dots with no ring are renders. UMAP keeps neighbours together; "
        "its long distances mean little.",
        Path(__file__).with_name("map.js").read_text(encoding="utf-8"),
        {
            "views": list(data.items()),
            "colours": {key: list(each.items()) for key, each in colours.items()},
            "thumbnail": _THUMBNAIL,
        },
    )
    stills = (_still(view, each, colours) for view, each in data.items())
    return [explorer, *stills]


def _umap() -> Any:
    # On OpenMP, which it shares with torch, numba would override the user's number of threads.
    os.environ.setdefault("NUMBA_THREADING_LAYER", "workqueue")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ImportWarning)  # about TensorFlow, which is not needed
        return require("umap", extra="gap")


def _described(pictures: Pictures, rows: np.ndarray) -> dict[str, Any]:
    return {
        "class": pictures.names[rows].tolist(),
        "source": pictures.sources[rows].tolist(),
        "background": pictures.backgrounds[rows].tolist(),
        "real": pictures.real[rows].tolist(),
        "image": [pictures.items[row].record.name for row in rows],
        "sprite": Picture.of_photos("", "", "", sprite(pictures.pixels, rows, _THUMBNAIL)).url,
        "spaces": {},
    }


def _coloured(names: list[str], first: int) -> dict[str, str]:
    return dict(zip(names, cycle(plots.COLOURS[first:])))


def _on_a_square(points: np.ndarray) -> list[list[int]]:
    """From 0 to 9999 each way. UMAP gives NaN for a point that it cannot place."""
    points = np.nan_to_num(points)
    spread = np.maximum(np.ptp(points, axis=0), 1e-12)
    return ((points - points.min(axis=0)) / spread * 9999).astype(int).tolist()


def _still(view: View, data: dict[str, Any], colours: Mapping[str, Mapping[str, str]]) -> Picture:
    spaces = data["spaces"]
    words = [name for each in colours.values() for name in each]
    with plots.chart({}, words, 0.6 + 3 * len(spaces)) as (figure, _):
        panels = figure.subplots(len(spaces), len(colours), squeeze=False)
        for row, (space, found) in zip(panels, spaces.items(), strict=True):
            for axes, (key, palette) in zip(row, colours.items(), strict=True):
                dots = [palette[name] for name in data[key]]
                axes.scatter(*np.transpose(found["UMAP"]), 5, dots, linewidths=0)
                axes.set(title=f"{space}, by {key}", xticks=[], yticks=[])
        for axes, palette in zip(panels[-1], colours.values(), strict=True):
            listed = list(palette)[: len(plots.COLOURS)]
            keys = [axes.scatter([], [], 20, palette[name]) for name in listed]
            axes.legend(keys, listed, loc="upper left", bbox_to_anchor=(0, 0), ncols=2)
        return Picture(f"umap_{view}", f"UMAP of {view}", "", plots.png(figure), folded=True)
