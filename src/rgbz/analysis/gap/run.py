"""One job of `rgbz gap`, from sources to the page."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from rgbz import hardware
from rgbz.analysis.gap import findings, fitting, maps, reconstructions, wanted
from rgbz.analysis.gap.detection import class_names, survivals
from rgbz.analysis.gap.dinov2 import Dinov2
from rgbz.analysis.gap.measures import Features, Measures, measure
from rgbz.analysis.gap.projector import write_projector
from rgbz.analysis.gap.sets import STAND_IN, compared
from rgbz.analysis.gap.settings import GapSettings, Space, View
from rgbz.analysis.gap.views import Views, cut_views
from rgbz.console import say
from rgbz.detector import Detector
from rgbz.draw.page import Chapter, Page
from rgbz.files import write_csv, write_json
from rgbz.training.tracking import tracking

Encoder = Callable[[np.ndarray], np.ndarray]

# The space and the view that say most about objects come first.
_SPACES: tuple[Space, ...] = ("dinov2", "vae")
_VIEWS: tuple[View, ...] = ("objects", "cutouts", "scenes")
# An earlier job's would pass for this one's.
_OPTIONAL = (
    "tables/clustering.csv",
    "tables/detector.csv",
    "tables/vae_history.csv",
    "projector/projector_config.pbtxt",
)
_STAND_IN_NOTE = (
    "No real photos were given (data.real.path): these distances are to a rendered stand-in, and "
    "say nothing about real photos."
)


def analyse(settings: GapSettings) -> Page:
    """Write gap.html, gap.json, tables/ and projector/ under `settings.out`."""
    hardware.keep_freed_memory()
    out = Path(settings.out)
    # Whatever could be missing is loaded first, since rendering and training take minutes.
    if settings.map_points:
        maps.check_umap()
    detector = None
    if settings.checkpoint is not None:
        detector = Detector.load(settings.checkpoint, settings.device, settings.precision)
    encoders: dict[Space, Encoder] = {}
    if "dinov2" in settings.spaces:
        encoders["dinov2"] = Dinov2(settings).encode
    sources = compared(settings.data)
    classes = next(r.instances.classes for records in sources.values() for r in records)
    names = class_names(detector, classes, settings.data.real.rename) if detector else ()
    images = {source: len(records) for source, records in sources.items()}
    say(f"Comparing {_listed(images)}.")
    out.mkdir(parents=True, exist_ok=True)
    views = cut_views(sources, settings.views, settings.data.size, settings.select, out)

    config = settings.model_dump(mode="json")
    with tracking(settings.logger, out, "gap", config, command="gap") as tracker:
        vae = None
        if "vae" in settings.spaces:
            vae = fitting.fit(list(views.pictures.values()), settings, tracker)
            encoders["vae"] = vae.encode
        features = {
            (view, space): np.concatenate(
                [encode(batch) for batch in pictures.batches(f"Encoding {view} ({space})")]
            )
            for view, pictures in views.pictures.items()
            for space, encode in encoders.items()
        }
        measures = measure(views.pictures, features, settings)
        if detector and vae:
            scenes = views.pictures["scenes"]
            measures.survivals.extend(survivals(detector, names, vae, scenes, settings))
        write_json(out / "gap.json", measures.figures(), indent=2)
        page = _page(settings, images, views, features, measures, vae)
        page.save(out / "gap.html")
        for stale in _OPTIONAL:
            (out / stale).unlink(missing_ok=True)
        for name, rows in page.tables.items():
            write_csv(out / "tables" / f"{name}.csv", rows)
        if settings.map_points:
            write_projector(out / "projector", views.pictures, features)
        tracker.log(measures.figures(by_class=False))  # the tables have the rest
        tracker.page("gap", page)
    return page


def _page(
    settings: GapSettings,
    images: dict[str, int],
    views: Views,
    features: Features,
    measures: Measures,
    vae: fitting.Fitted | None,
) -> Page:
    view, space = next((v, s) for s in _SPACES for v in _VIEWS if (v, s) in features)
    pictures, seed = views.pictures, settings.seed
    sections = {
        "Distances": findings.distance_tables(measures),
        "What to render next": wanted.exhibits(
            pictures[view], features[view, space], findings.where(view, space)
        ),
        "Clusters": maps.exhibits(pictures, features, settings.map_points, seed)
        + findings.cluster_tables(measures),
        "The VAE": findings.survival_tables(measures)
        + (reconstructions.exhibits(vae, pictures, seed) if vae else []),
        "Data": findings.data_tables(views, images),
    }
    summary = (
        f"{_listed(images)}; none from the test split. Scenes are whole images, objects are crops "
        "around them, and cutouts are those crops with the background hidden. Intervals are 95%, "
        "over groups."
    )
    chapter = Chapter(
        summary, findings.findings(measures, space), sections, findings.about_outlines(views)
    )
    return Page("rgbz gap", [chapter], [_STAND_IN_NOTE] * (STAND_IN in images))


def _listed(images: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {source}" for source, count in images.items()) + " images"
