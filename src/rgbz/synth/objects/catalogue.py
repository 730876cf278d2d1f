"""The classes that can be rendered, and how each is built, flown and seen.

To add a class, write a `build(rng) -> list[Part]` like hot_air_balloon's and list it in FAMILIES.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, centred, rotation, transformed
from rgbz.synth.objects import bird, drone, glider, hot_air_balloon, kite, meshes, plane, props
from rgbz.synth.objects.shapes import merged


@dataclass(frozen=True)
class Family:
    """One class of objects. Angles are in degrees.

    Attributes:
        build: a random member, in metres, with Y up and its nose towards +Z.
        pitch: how far its nose is usually raised, and its usual departure from that.
        roll: its usual departure from level wings.
        seen_from: the lowest, the likeliest and the highest angle that a camera sees it from.
        speed: in its own lengths a second.
        flying: a random member so many seconds into its flight, if its shape changes.
    """

    build: Callable[[Generator], list[Part]]
    pitch: tuple[float, float] = (0, 10)
    roll: float = 15
    seen_from: tuple[float, float, float] = (-70, -10, 30)
    speed: float = 1.5
    flying: Callable[[Generator, float], list[Part]] | None = None


FAMILIES = {
    "plane": Family(plane.build, (5, 8), 14, (-65, 0, 15)),
    "glider": Family(glider.build, (4, 7), 15, speed=0.8),
    "kite": Family(kite.build, (48, 16), 32, (-65, -25, 10), 0.2),
    "quadcopter": Family(drone.build, (-2, 6), 6, (-50, -5, 30)),
    "eagle": Family(bird.build, (8, 11), 22, (-70, -5, 22), 2.5, bird.flying),
    "hot_air_balloon": Family(hot_air_balloon.build, (0, 1), 1, (-38, -3, 12), 0.1),
}
CLASSES = tuple(FAMILIES)
DALE_CLASSES = CLASSES[:5]

_DISTRACTORS = (
    *(props.junk, props.branch, props.pole, props.person) * 2,
    *(props.tree, props.house, props.car, props.boat, props.buoy, props.turbine),
)


def distractor(rng: Generator) -> list[Part]:
    """A thing of no class, upright and centred on the origin."""
    parts = merged(_DISTRACTORS[rng.integers(len(_DISTRACTORS))](rng))
    return centred(transformed(parts, rotation(rng.uniform(0, 2 * np.pi))))


class Catalogue:
    """The built-in classes, and those in a folder that holds a folder of meshes for each class.

    Meshes take the place of a built-in class of the same name, and fly as it does.

    Attributes:
        classes: every class that can be built.
        mesh_classes: those that come from meshes.
        files: all that the meshes may be read from, for a cache's key.
    """

    def __init__(self, mesh_folder: Path | None = None) -> None:
        self._meshes = meshes.find(mesh_folder) if mesh_folder else {}
        self.families = dict(FAMILIES)
        for name, paths in self._meshes.items():
            like = FAMILIES.get(name) or Family(props.junk)
            build = partial(meshes.build, paths)
            self.families[name] = Family(build, like.pitch, like.roll, like.seen_from, like.speed)
        self.classes = tuple(self.families)
        self.mesh_classes = tuple(self._meshes)
        self.files = meshes.files(mesh_folder) if mesh_folder else ()

    def check(self) -> None:
        """Read every mesh now, so that a bad one is named before any rendering starts."""
        for paths in self._meshes.values():
            for path in paths:
                meshes.load(path)

    def build(self, name: str, rng: Generator) -> list[Part]:
        """A random member of the class: metres, Y up, nose towards +Z, centred on the origin."""
        return centred(merged(self.families[name].build(rng)))

    def animation(self, name: str, rng: Generator) -> Callable[[float], list[Part]]:
        """A random member in flight near the origin: seconds -> its parts at that time."""
        if flying := self.families[name].flying:
            seed = rng.integers(2**63)
            return lambda seconds: merged(flying(np.random.default_rng(seed), seconds))
        parts = self.build(name, rng)
        return lambda seconds: parts

    def tilt(self, name: str, rng: Generator) -> tuple[float, float]:
        """A pitch and a roll in radians: mostly near the usual ones, and now and then steep."""
        family = self.families[name]
        pitch, roll = rng.laplace((family.pitch[0], 0), (family.pitch[1], family.roll))
        return np.radians(pitch), np.radians(roll)

    def attitude(self, name: str, rng: Generator) -> np.ndarray:
        """[3, 3]: a way that the class might lie in flight, with a random heading."""
        return rotation(rng.uniform(0, 2 * np.pi), *self.tilt(name, rng))

    def elevation(self, name: str, rng: Generator) -> float:
        """The angle in radians that a photographer sees the class from; negative is from below."""
        return np.radians(rng.triangular(*self.families[name].seen_from))
