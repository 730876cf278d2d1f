"""Scenes of two shapes, and pretend models that are known to follow colour, depth or neither."""

from types import SimpleNamespace

import numpy as np
from PIL import Image
from scipy import ndimage

from rgbz.analysis.probe.features import Stage
from rgbz.data.settings import Preprocessing
from rgbz.masks import Mask
from rgbz.sample import DepthFile, Instances, Record

CLASSES = ("square", "disc")
SIDE = 64


def outline(label, centre, radius=9, size=(SIDE, SIDE)):
    y, x = np.mgrid[: size[0], : size[1]]
    dy, dx = y - centre[0], x - centre[1]
    return (np.hypot(dx, dy) if label else np.maximum(abs(dx), abs(dy))) < radius


def scenes(folder, count, groups=None):
    """A red square or a green disc, anywhere, half a metre before a wall."""
    rng, records = np.random.default_rng(0), []
    for folder_name in ("images", "depth"):
        (folder / folder_name).mkdir(exist_ok=True)
    for i in range(count):
        label = int(rng.integers(2))
        inside = outline(label, rng.integers(10, SIDE - 10, 2))
        rgb = np.zeros((SIDE, SIDE, 3), np.uint8)
        rgb[inside, label] = 255
        image, depth = folder / "images" / f"{i:03}.png", folder / "depth" / f"{i:03}.png"
        Image.fromarray(rgb).save(image)
        Image.fromarray(np.where(inside, 1500, 2000).astype(np.uint16)).save(depth)
        truth = Instances.of(CLASSES, [label], masks=[Mask.from_array(inside)])
        group = None if groups is None else str(i % groups)
        records.append(
            Record(image.name, image, (SIDE, SIDE), truth, DepthFile(depth), group=group)
        )
    return records


def by_colour(frame):
    """The coloured pixels, and their class."""
    lit = frame.rgb[..., :2] == 255
    return lit.any(axis=2), int(lit[..., 1].any())


def by_depth(frame):
    """The near pixels, and the class that their shape has."""
    if frame.depth is None:
        return np.zeros(frame.shape, bool), 0
    near = ndimage.binary_opening(frame.depth < 1.75, np.ones((3, 3)))
    return near, int(near.sum() < 0.95 * near.any(0).sum() * near.any(1).sum())


RULES = {
    "colour": by_colour,
    "depth": by_depth,
    "blind": lambda frame: (np.zeros(frame.shape, bool), 0),
    "hybrid": lambda frame: (by_depth(frame)[0], by_colour(frame)[1]),
    "wants any depth": lambda frame: by_depth(frame) if frame.depth is None else by_colour(frame),
    "better without": lambda frame: (
        by_colour(frame)[0],
        by_colour(frame)[1] if frame.depth is None else 0,
    ),
}


class Pretender:
    """Finds one object by a rule. Its "stem" fires everywhere, and its "layer4" on colour."""

    classes, threshold = CLASSES, 0.5

    def __init__(self, rule, channels="rgbz"):
        self.rule = RULES[rule]
        self.preprocessing = Preprocessing(channels=channels, size=SIDE)
        self.checkpoint = SimpleNamespace(
            config={},
            thresholds={"box": 0.5, "mask": 0.5},
            architecture=SimpleNamespace(resnet="pretend"),
        )

    def detect(self, frames):
        for inside, label in map(self.rule, frames):
            found = Instances.of(CLASSES, [label], masks=[Mask.from_array(inside)], scores=[0.9])
            yield found[: int(inside.any())]

    def stages(self, frame):
        maps = {"stem": np.ones(frame.shape), "layer4": by_colour(frame)[0].astype(float)}
        return {name: Stage(np.stack([each] * 16), each, 1) for name, each in maps.items()}
