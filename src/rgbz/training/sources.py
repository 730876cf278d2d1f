"""A run's data: its sources read or rendered, joined by class name, and given their shares."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

from rgbz.console import say
from rgbz.data.mixing import resolve_shares
from rgbz.data.splits import subset, with_splits
from rgbz.draw.set_sheet import SHEET, write_render_sheet
from rgbz.errors import UserError
from rgbz.formats.classes import class_key
from rgbz.formats.problems import summarise
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from rgbz.sample import SPLITS, Record, Source
from rgbz.synth.sets import cached_set, renderable
from rgbz.synth.settings import RenderSettings
from rgbz.training.identity import Fingerprints
from rgbz.training.settings import Data, RenderedSource, StoredSource


@dataclass(frozen=True)
class Mix:
    """What a run trains, validates and tests on. All labels index the real source's classes.

    Attributes:
        train: the training images of each source that has a share.
        rendered: the sources whose depth is too perfect.
        prints: the fingerprints of its images.
    """

    real: Source
    stand_in: bool
    train: dict[str, list[Record]]
    shares: dict[str, float]
    rendered: frozenset[str]
    prints: Fingerprints

    @property
    def classes(self) -> tuple[str, ...]:
        return self.real.classes

    @property
    def records(self) -> list[Record]:
        """All the training images, source after source."""
        return [record for records in self.train.values() for record in records]

    @property
    def masked(self) -> tuple[str, ...]:
        """The classes that have masks to learn from."""
        labels = {
            label
            for objects in (record.instances for record in self.records)
            for label in objects.labels[objects.has_mask & ~objects.crowd].tolist()
        }
        return tuple(self.classes[label] for label in sorted(labels))


def assemble(data: Data) -> Mix:
    """Read or check every source before rendering any, so that a mistake is reported at once."""
    sources = data.sources
    shares = resolve_shares(
        {name: source.share for name, source in sources.items()},
        {name: source.weight for name, source in sources.items()},
    )
    shares = {name: share for name, share in shares.items() if share > 0}
    stand_in = data.real.path is None
    real = real_source(data)
    for split in SPLITS:
        if not real.split(split):
            raise UserError(
                f"{data.real.path} leaves no images for the {split} split. A run needs at least "
                "three images, in three groups."
            )
    held_out = [record for record in real.records if record.split != "train"]
    prints = Fingerprints()
    copies, scenes = prints.of(held_out), {record.group for record in held_out} - {None}
    own = _apart(real.split("train"), prints, copies, scenes)
    train = {"real": subset(own, data.real.limit)}
    others = sorted(shares.keys() - {"real"}, key=lambda n: (sources[n].path is None, n))
    unmade = [name for name in others if sources[name].path is None]
    wanted = {name: _to_render(name, sources[name], real.classes, data.size) for name in unmade}
    for name in others:
        settings = sources[name]
        if name in wanted:
            path = _cached(wanted[name], () if stand_in else train["real"])
            settings = settings.model_copy(update={"path": path})
        joined = _joined(read_and_tell(settings, name), real.classes)
        train[name] = subset(_apart(joined, prints, copies), settings.limit)
    rendered = frozenset(name for name in shares if sources[name].rendered)
    return Mix(real, stand_in, {name: train[name] for name in shares}, shares, rendered, prints)


def real_source(data: Data) -> Source:
    """The real source with all three splits, or its stand-in."""
    settings: ReadSettings = data.real
    if settings.path is None:
        wanted = RenderSettings(
            count=data.stand_in_images,
            size=data.size,
            stand_in=True,
            backgrounds=data.stand_in_backgrounds,
        )
        settings = settings.model_copy(update={"path": _cached(wanted)})
    source = read_and_tell(settings, "real")
    if not any(len(record.instances) for record in source.records):
        raise UserError(f"{settings.path} holds no labelled objects.")
    return with_splits(source)


def read_and_tell(settings: ReadSettings, name: str = "real", pixels: bool = True) -> Source:
    """Read a source, and count each kind of thing that was mended or skipped."""
    source = read_source(settings, name, pixels)
    if source.problems:
        say(f"In the {name} source, as `rgbz inspect` would list in full:")
        say("\n".join(f"  {line}" for line in summarise(source.problems, examples=1)))
    return source


def _to_render(
    name: str, settings: StoredSource, classes: tuple[str, ...], size: int
) -> RenderSettings:
    if not isinstance(settings, RenderedSource):
        raise UserError(f"data.{name} needs a path, or a scene to render.")
    keys = {key: getattr(settings, key) for key in RenderSettings.model_fields}
    offered = settings.classes or renderable(RenderSettings(**keys))
    renamed = {each: (settings.rename or {}).get(each, each) for each in offered}
    shared = _in_common(name, renamed.values(), classes)
    drawn = [each for each in offered if renamed[each] in shared]
    return RenderSettings(**{**keys, "classes": drawn, "size": size})


def _cached(settings: RenderSettings, like: Sequence[Record] = ()) -> str:
    folder = cached_set(settings, like)
    if not (folder / SHEET).exists():
        rendered = read_source(ReadSettings(path=str(folder)), pixels=False)
        write_render_sheet(folder, rendered.records)
        say(f"Look at {folder / SHEET}")
    return str(folder)


def _joined(source: Source, classes: tuple[str, ...]) -> list[Record]:
    """A further source's training images, with labels that index the real source's classes."""
    _in_common(source.name, source.classes, classes)
    spelling = {class_key(name): name for name in classes}
    names = tuple(spelling.get(class_key(name), name) for name in source.classes)
    if ignored := [name for name in names if name not in classes]:
        say(f"{source.name}: the real source has no {', '.join(ignored)}, so they are background.")
    records = [record for record in source.records if record.split in ("train", None)]
    return [
        replace(record, instances=replace(record.instances, classes=names).relabelled(classes))
        for record in records or source.records
    ]


def _apart(
    records: list[Record], prints: Fingerprints, copies: set[int], groups: Container = ()
) -> list[Record]:
    """Those that are neither a copy of a held-out image nor of one scene with it."""
    usable = [r for r in records if r.group not in groups and prints[r.image] not in copies]
    name, leaking = records[0].source, len(records) - len(usable)
    why = "copies of validation or test images, or in one group with them"
    if not usable:
        raise UserError(f"All the training images of data.{name} are {why}.")
    if leaking:
        say(f"{name}: left out {leaking} training images that are {why}.")
    return usable


def _in_common(name: str, offered: Iterable[str], classes: tuple[str, ...]) -> list[str]:
    offered = list(offered)
    shared = [each for each in offered if class_key(each) in map(class_key, classes)]
    if not shared:
        raise UserError(
            f"data.{name} has {', '.join(offered)}, and the real source has {', '.join(classes)}: "
            "no class is in both. If one is the same thing, match it, as in "
            f"data.real.rename='{{{classes[0]}:THEIRS}}'. Or have yours rendered from 3-D models, "
            f"in FOLDER/{classes[0]}/ with data.meshes=FOLDER. Or train on photos alone, with "
            "data=rgb_real or data=rgbz_real."
        )
    return shared
