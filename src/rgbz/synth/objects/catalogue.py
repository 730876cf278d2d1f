"""The classes that can be rendered, and how each is built and flown."""

from pathlib import Path

import numpy as np

from rgbz.synth.geometry import Part, rotation

DALE_CLASSES = ("plane", "glider", "kite", "quadcopter", "eagle")
CLASSES = (*DALE_CLASSES, "hot_air_balloon")


def build(name: str, rng: np.random.Generator) -> list[Part]:
    """A random member of the class: metres, Y up, nose towards +Z, centred on the origin."""
    corners = np.concatenate([np.eye(3), -np.eye(3)]) * rng.uniform(0.3, 1, 3)
    faces = [(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    colours = rng.random((6, 3), np.float32)
    return [Part(corners.astype(np.float32), np.array(faces, np.uint32), colours)]


def attitude(name: str, rng: np.random.Generator) -> np.ndarray:
    """[3, 3]: a way that the class might lie in flight, with a random heading."""
    return rotation(rng.uniform(0, 2 * np.pi), *rng.normal(0, 0.2, 2))


def distractor(rng: np.random.Generator) -> list[Part]:
    """A thing of no class."""
    return build("", rng)


class Catalogue:
    """The built-in classes, or those in a folder of meshes."""

    def __init__(self, mesh_folder: Path | None = None) -> None:
        self.classes: tuple[str, ...] = CLASSES
        self.files: tuple[Path, ...] = ()

    def build(self, name: str, rng: np.random.Generator) -> list[Part]:
        return build(name, rng)

    def attitude(self, name: str, rng: np.random.Generator) -> np.ndarray:
        return attitude(name, rng)
