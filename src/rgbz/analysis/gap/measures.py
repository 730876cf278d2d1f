"""Every distance and every clustering score of a job, and the flat figures of gap.json."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rgbz.analysis.gap.clusters import clustering
from rgbz.analysis.gap.detection import Survival
from rgbz.analysis.gap.distances import FIGURES, Distance, distances
from rgbz.analysis.gap.settings import GapSettings, Space, View
from rgbz.analysis.gap.views import Pictures
from rgbz.console import progress
from rgbz.metrics.figures import Figures
from rgbz.metrics.intervals import Interval

Features = Mapping[tuple[View, Space], np.ndarray]


class Comparison(NamedTuple):
    """The real source as `source` is the baseline, and None as `name` is all classes."""

    view: View
    space: Space
    source: str
    name: str | None = None


@dataclass(frozen=True)
class Measures:
    """A distance is None where a side has too few groups. `sources` starts with the real one."""

    sources: list[str]
    distances: dict[Comparison, Distance | None]
    clusters: dict[tuple[View, Space], dict[str, Interval]]
    survivals: list[Survival] = field(default_factory=list)

    def figures(self, by_class: bool = True) -> Figures:
        """VIEW/SPACE/FIGURE/SOURCE[/CLASS]. The first view's in DINOv2's space also stand bare."""
        first = next(iter(self.distances)).view
        figures: Figures = {}
        for (view, space, source, name), found in self.distances.items():
            if name is not None and not by_class:
                continue
            whose = "real" if source == self.sources[0] else source
            for figure in FIGURES:
                each = dict(_bounds(figure, found.figures[figure] if found else None, whose, name))
                figures |= each if (view, space) == (first, "dinov2") else {}
                figures |= {f"{view}/{space}/{key}": value for key, value in each.items()}
        for (view, space), scores in self.clusters.items():
            for by, score in scores.items():
                figures.update(_bounds(f"{view}/{space}/clustering", score, by))
        for survival in self.survivals:
            whose = "rendered" if survival.domain == "rendered" else "real"
            for stage, scores_by_class in survival.f1.items():
                for name, score in scores_by_class.items():
                    figures.update(_bounds(f"{stage}/F1", score, whose, name))
        return figures


def measure(views: Mapping[View, Pictures], features: Features, settings: GapSettings) -> Measures:
    sources = list(dict.fromkeys(next(iter(views.values())).sources.tolist()))
    measures = Measures(sources, {}, {})
    how = settings.draws, settings.seed
    for (view, space), values in progress(features.items(), "Measuring", unit="space"):
        pictures = views[view]
        for name in (None, *sorted(set(pictures.names[pictures.real].tolist()))):
            among = True if name is None else pictures.names == name
            real, *others = (np.flatnonzero(among & (pictures.sources == s)) for s in sources)
            found = distances(values, pictures.groups, real, others, *how)
            keys = (Comparison(view, space, source, name) for source in sources)
            measures.distances.update(zip(keys, found, strict=True))
        labels = {
            "background": pictures.backgrounds,
            "class": pictures.names,
            "domain": pictures.real,
        }
        measures.clusters[view, space] = clustering(
            values, pictures.groups, pictures.real, labels, *how
        )
    return measures


def _bounds(
    figure: str, found: Interval | None, *parts: str | None
) -> Iterator[tuple[str, float | None]]:
    for suffix, bound in (("", "value"), ("_low", "low"), ("_high", "high")):
        yield "/".join([figure + suffix, *filter(None, parts)]), getattr(found, bound, None)
