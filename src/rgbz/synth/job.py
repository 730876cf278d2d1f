"""A set to be rendered, with every name resolved, and its division into takes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from rgbz.errors import UserError
from rgbz.sample import Record
from rgbz.synth.backgrounds import Choice, Panorama, Photo, choices
from rgbz.synth.layouts import Layout, layouts_of
from rgbz.synth.objects.catalogue import CLASSES, DALE_CLASSES, Catalogue
from rgbz.synth.settings import RenderSettings
from rgbz.synth.worlds.sequences import WORLDS

_SEQUENCE_FRAMES = (30, 150)
_FRAMES_A_WORLD_TAKE = 10


class Take(NamedTuple):
    """Frames that are rendered together, and saved or lost together.

    Attributes:
        group: the number of the rig's batch of cut-outs, or of the world's sequence.
        first: the number, in the set, of the group's first frame.
        length: how many frames the group has.
        frames: which of those are in this take.
    """

    group: int
    first: int
    length: int
    frames: range


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    settings: RenderSettings
    catalogue: Catalogue
    classes: tuple[str, ...]
    layouts: tuple[Layout, ...]
    backgrounds: tuple[Choice, ...]

    @classmethod
    def of(cls, settings: RenderSettings, like: Sequence[Record] = ()) -> Self:
        # A subclass's own keys belong neither in the cache's key nor in the workers.
        settings = RenderSettings(**settings.model_dump(include=set(RenderSettings.model_fields)))
        catalogue = catalogue_of(settings)
        usual = catalogue.mesh_classes or (DALE_CLASSES if settings.stand_in else CLASSES)
        classes = tuple(dict.fromkeys(settings.classes or usual))
        if unknown := [name for name in classes if name not in catalogue.classes]:
            raise UserError(
                f"There is nothing to render for {', '.join(unknown)}. The classes are "
                f"{', '.join(catalogue.classes)}; meshes=FOLDER adds your own."
            )
        if unknown := [name for name in settings.worlds or () if name not in WORLDS]:
            raise UserError(f"There is no world {unknown[0]}. The worlds are {', '.join(WORLDS)}.")
        if settings.scene == "world":
            return cls(settings, catalogue, classes, layouts_of(like, ()), ())
        backgrounds = choices(settings.backgrounds, like)
        return cls(settings, catalogue, classes, layouts_of(like, classes), backgrounds)

    @property
    def pictures(self) -> list[Photo | Panorama]:
        return [b for choice in self.backgrounds for b in choice.among if not isinstance(b, str)]

    def rng(self, *purpose: int) -> np.random.Generator:
        """A stream of its own for each purpose. No seed gives the stand-in's to another set."""
        key = (int(self.settings.stand_in), int(self.settings.scene == "world"), *purpose)
        return np.random.default_rng(np.random.SeedSequence(self.settings.seed, spawn_key=key))

    def takes(self) -> list[Take]:
        settings, rng = self.settings, self.rng()
        takes: list[Take] = []
        group = first = 0
        while first < settings.count:
            if settings.sequences:
                length = int(rng.integers(*_SEQUENCE_FRAMES, endpoint=True))
            elif settings.scene == "world" or settings.stand_in:
                length = 1
            else:  # classes take turns to lead a take, and a small set must get round them all
                length = min(settings.reuse, max(settings.count // len(self.classes), 1))
            frames = range(min(length, settings.count - first))
            step = _FRAMES_A_WORLD_TAKE if settings.sequences else length
            takes += [Take(group, first, length, frames[i : i + step]) for i in frames[::step]]
            group, first = group + 1, first + length
        return takes

    def key(self) -> str:
        """A digest of everything that the pixels depend on."""
        pictures = [picture.path for picture in self.pictures]
        files = [(path, path.stat()) for path in (*self.catalogue.files, *pictures)]
        facts = (
            self.settings.model_dump(exclude={"classes", "backgrounds", "meshes"}),
            self.classes,
            self.layouts,
            self.backgrounds,
            [(path.resolve(), stat.st_size, stat.st_mtime_ns) for path, stat in files],
            _code_digest(),
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def catalogue_of(settings: RenderSettings) -> Catalogue:
    return Catalogue(Path(settings.meshes).expanduser().absolute() if settings.meshes else None)


@cache
def _code_digest() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
