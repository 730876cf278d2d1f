"""The VAE's own pictures (Dale 2020, figures 4.2 to 4.8): losses, copies and interpolations."""

from collections.abc import Mapping

import numpy as np

from rgbz.analysis.gap.fitting import Fitted
from rgbz.analysis.gap.settings import View
from rgbz.analysis.gap.views import Pictures
from rgbz.draw import plots
from rgbz.draw.page import Exhibit, Picture, Table
from rgbz.draw.sheets import grid, side_by_side

STEPS_BETWEEN = 9
_EACH = 4
_CLASSES_SHOWN = 6
_CURVES = {"loss": "Loss", "excess": "Above a perfect copy's", "kl": "KL term"}


def exhibits(fitted: Fitted, views: Mapping[View, Pictures], seed: int) -> list[Exhibit]:
    losses = {
        view: np.concatenate([fitted.losses(batch) for batch in each.batches("Reconstructing")])
        for view, each in views.items()
    }
    found: list[Exhibit] = [_curves(fitted.history), _histograms(views, losses)]
    for view, pictures in views.items():
        if fitted.unseen(pictures).any():
            found.append(_best_to_worst(fitted, view, pictures, losses[view][:, 1]))
    rng = np.random.default_rng(seed)
    found += [_interpolations(fitted, view, pictures, rng) for view, pictures in views.items()]
    return [*found, Table("vae_history", "Losses by step", "", fitted.history, folded=True)]


def between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Latents [11, D]: both ends, and nine evenly spaced ones between them."""
    return np.linspace(start, end, STEPS_BETWEEN + 2, dtype=np.float32)


def _curves(history: list[dict[str, float]]) -> Picture:
    steps = [row["step"] for row in history]
    panels = {
        title: [
            plots.Series(label, [row[f"{split}/{name}"] for row in history], x=steps)
            for split, label in (("train", "training"), ("val", "validation"))
        ]
        for name, title in _CURVES.items()
    }
    caption = (
        "The loss is 128² times the mean cross-entropy, plus the mean KL term. Most of it is the "
        "pictures' own entropy, which no model can lower. The middle panel leaves that out."
    )
    return Picture("vae_curves", "Loss curves", caption, plots.curves(panels, "step", ""))


def _histograms(views: Mapping[View, Pictures], losses: Mapping[View, np.ndarray]) -> Picture:
    sources = dict.fromkeys(next(iter(views.values())).sources.tolist())
    legend = {"": [plots.Series(source, ()) for source in sources]}
    with plots.chart(legend, [], 4.4) as (figure, colours):
        panels = figure.subplots(2, len(views), squeeze=False)
        for column, (view, pictures) in zip(panels.T, views.items(), strict=True):
            titles = f"{view}: loss", f"{view}: above a perfect copy's"
            for axes, title, values in zip(column, titles, losses[view].T, strict=True):
                edges = np.histogram_bin_edges(values, 30)
                for source in sources:
                    counts = np.histogram(values[pictures.sources == source], edges)[0]
                    axes.stairs(counts / counts.sum(), edges, color=colours[source], linewidth=1.5)
                axes.set_title(title)
        for axes in panels[:, 0]:
            axes.set_ylabel("share of pictures")
        data = plots.png(figure)
    return Picture("vae_histograms", "Each picture's loss", "Training and validation alike.", data)


def _best_to_worst(fitted: Fitted, view: View, pictures: Pictures, excess: np.ndarray) -> Picture:
    """Ranked by the plain loss, the best would only be the blackest and the whitest."""
    unseen = np.flatnonzero(fitted.unseen(pictures))
    order = unseen[np.argsort(excess[unseen])]
    count = min(_EACH, len(order))
    starts = {"best": 0, "middle": (len(order) - count) // 2, "worst": len(order) - count}
    shown = [(word, i) for word, start in starts.items() for i in order[start : start + count]]
    inputs = pictures.pixels[[i for _, i in shown]]
    copies = fitted.draw(fitted.encode(inputs))
    captions = [
        f"{word}, {excess[i]:.0f}: {pictures.sources[i]} {pictures.names[i]}" for word, i in shown
    ]
    return Picture.of_photos(
        f"reconstructions_{view}",
        f"Best, middle and worst reconstructions of {view}",
        "Validation pictures, each beside its reconstruction, by loss above a perfect copy's.",
        grid(map(side_by_side, zip(inputs, copies, strict=True)), captions, count),
    )


def _interpolations(
    fitted: Fitted, view: View, pictures: Pictures, rng: np.random.Generator
) -> Picture:
    names, real = pictures.names, pictures.real
    shared = sorted(set(names[real]) & set(names[~real]))[:_CLASSES_SHOWN]
    strips, captions = [], []
    for among in [names == name for name in shared] or [np.ones_like(real)]:
        ends = [rng.choice(np.flatnonzero(among & side)) for side in (real, ~real)]
        strips.append(
            side_by_side(list(fitted.draw(between(*fitted.encode(pictures.pixels[ends])))))
        )
        captions.append(" to ".join(f"{pictures.sources[i]} {names[i]}" for i in ends))
    return Picture.of_photos(
        f"interpolations_{view}",
        f"From {pictures.sources[0]} {view} to rendered ones",
        "Two reconstructions, chosen at random, and nine even steps between their latents.",
        grid(strips, captions, columns=1),
        folded=view == "cutouts",
    )
