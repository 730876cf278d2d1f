"""Each world's ground and what stands on it, laid out for a camera over the origin that faces +Z.

Detail goes only where that camera can see it, which keeps a world under 40,000 faces.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Material, Part, bounds, rotation, transformed
from rgbz.synth.objects import paint, props
from rgbz.synth.objects.shapes import box, merged, sheet, vectors

HORIZON = 40_000.0
# Nothing is built this near to the camera, so that it never starts inside a wall or a tree.
_CLEARING = 16.0
_GRASS = "5c7a38 6a8440 4c6c34 7c8848 8c8c54"
_CROPS = f"{_GRASS} 9c8850 a89868 6c5438 544434 948c3c"

Prop = list[Part]


@dataclass(frozen=True)
class View:
    """The camera's height in metres, and the radians to either side of +Z that it may take in."""

    height: float
    half_angle: float

    def spots(self, rng: Generator, count: int | np.integer, near: float, far: float) -> np.ndarray:
        """[count, 3]: places on the ground in view, pushed further off for a higher camera."""
        reach = np.exp(rng.uniform(np.log(near), np.log(far), count)) + 2.5 * self.height
        angle = rng.uniform(-self.half_angle, self.half_angle, count)
        return vectors(reach * np.sin(angle), 0, reach * np.cos(angle))

    def takes_in(self, spot: np.ndarray) -> bool:
        near = max(_CLEARING, 1.3 * self.height)
        return spot[2] > near and abs(spot[0]) < spot[2] * np.tan(self.half_angle) + 8


@dataclass(frozen=True, eq=False)
class Scenery:
    """`obstacles` is [N, 2, 3]: the least and the greatest corner of each thing on the ground."""

    parts: list[Part]
    obstacles: np.ndarray

    def hides(self, eye: np.ndarray, points: np.ndarray) -> np.ndarray:
        """bool [N]: whether an obstacle lies on the way from the eye to each point [N, 3]."""
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings = (self.obstacles - eye) / (points - eye)[:, None, None]
        enters, leaves = crossings.min(2).max(-1), crossings.max(2).min(-1)
        return ((enters < leaves) & (enters < 1) & (leaves > 0)).any(1)


def sea(rng: Generator, view: View) -> Scenery:
    points = _disc(view)
    # Waves are as long as the grid's cells, so there are some to see at every distance.
    cell = np.minimum(np.hypot(points[..., 0], points[..., 2]) / 70, 4)
    chop = rng.uniform(-1, 1, cell.shape)
    swell = paint.noise(rng, cell.shape, (50, 14))
    points[..., 1] = rng.uniform(0.1, 0.4) * np.minimum(cell, view.height / 3) * (chop / 2 + swell)
    water = paint.one_of(rng, "1c4868 14506c 2c6070 34485c 1c7084") * (1 + 0.35 * swell[..., None])
    water[chop + swell > rng.uniform(1.4, 2)] = paint.WHITE * 0.8
    things = [
        *_strewn(rng, props.boat, view.spots(rng, rng.integers(2, 9), 40, 900)),
        *_strewn(rng, props.buoy, view.spots(rng, rng.integers(4), 25, 200)),
        *_strewn(rng, props.turbine, view.spots(rng, rng.choice([0, 0, 6]), 600, 2500)),
    ]
    coast = [_hills(rng, view, rng.uniform(-0.6, 0.1))] if rng.random() < 0.7 else []
    return _scenery([_ground(points, water, "water"), *coast], things)


def farm(rng: Generator, view: View) -> Scenery:
    points, grain = _disc(view), rotation(rng.uniform(0, np.pi))
    plots = (points @ grain)[..., ::2] / rng.uniform(50, 160, 2) + rng.random(2)
    crops = np.array([paint.one_of(rng, _CROPS) for _ in range(36)]).reshape(6, 6, 3)
    row, column = np.moveaxis(np.floor(plots).astype(int) % 6, -1, 0)
    yard = view.spots(rng, 1, 70, 220)
    barn = partial(props.house, walls="8c2c24 8c2c24 6a5444 9a9c9c")
    things = [
        *_strewn(rng, props.house, yard),
        *_strewn(rng, barn, yard + np.array([(22, 0, 6), (-20, 0, 18)]), 1.3),
        *_strewn(rng, props.silo, yard + np.array([(36, 0, 14), (43, 0, 16)])),
        *_strewn(rng, props.tree, view.spots(rng, rng.integers(6, 20), 35, 400)),
        *_strewn(rng, props.pole, view.spots(rng, rng.integers(4), 20, 120)),
        *_strewn(rng, props.person, view.spots(rng, rng.integers(3), 12, 60)),
        *_strewn(rng, props.turbine, view.spots(rng, rng.choice([0, 0, 4]), 300, 1500)),
        *_woods(rng, view, 150),
    ]
    return _scenery(_land(rng, view, points, crops[row, column]), things)


def neighbourhood(rng: Generator, view: View) -> Scenery:
    """Parallel streets, lined with houses; a camera on the ground stands in one of them."""
    heading, gap = rng.uniform(-1.2, 1.2), rng.uniform(62, 80)
    turn, streets = rotation(heading), gap * np.arange(-5, 6)
    asphalt = paint.one_of(rng, "58585c 48484c 6c6a68")
    layers = ((11, 0.04, paint.GREY), (7.5, 0.08, asphalt), (0.2, 0.12, paint.WHITE))
    roads = [box((x, 0, 0), (wide, high, 900), c) for x in streets for wide, high, c in layers]

    def along(kerb: float, spacing: float, count: int) -> np.ndarray:
        """The nearest places in view that are `kerb` from the middle of a street."""
        x = np.r_[streets - kerb, streets + kerb][:, None]
        z = np.arange(-400, 400, spacing) + rng.uniform(0, spacing, (len(x), 1))
        spots = vectors(x, 0, z).reshape(-1, 3) @ turn.T
        return np.array(sorted(filter(view.takes_in, spots), key=lambda s: s[2])[:count])

    things = [
        *_strewn(rng, props.house, along(16, 21, 40), heading=heading),
        *_strewn(rng, props.tree, along(28, 33, 14)),
        *_strewn(rng, props.tree, along(8, 60, 6), 0.7),
        *_strewn(rng, props.pole, along(5, 45, 8), heading=heading + np.pi / 2),
        *_strewn(rng, props.car, along(2.6, 50, 5), heading=heading),
        *_strewn(rng, props.person, along(4.6, 70, 2)),
        *_woods(rng, view, 300),
    ]
    points = _disc(view)
    lawns = np.full(points.shape, paint.one_of(rng, _GRASS))
    return _scenery([*_land(rng, view, points, lawns), *transformed(roads, turn)], things)


def _scenery(ground: list[Part], things: list[Prop]) -> Scenery:
    parts = merged([*ground, *(part for thing in things for part in thing)])
    return Scenery(parts, np.array([bounds(thing) for thing in things]))


def _disc(view: View) -> np.ndarray:
    """[R, C, 3]: level ground out to the horizon, in cells that look about equal in the view."""
    foreground = view.height / np.linspace(0.17, 1.2, 60) ** 2
    distance = np.geomspace(view.height / 0.024, HORIZON, 18)
    reach = np.r_[view.height / 100, foreground[::-1], distance][:, None]
    behind = np.linspace(view.half_angle, 2 * np.pi - view.half_angle, 7)[1:]
    angle = np.r_[np.linspace(-view.half_angle, view.half_angle, 100), behind]
    return vectors(reach * np.sin(angle), 0, reach * np.cos(angle))


def _ground(points: np.ndarray, colours: np.ndarray, material: Material = "matte") -> Part:
    colours = np.clip(colours, 0, 0.9).reshape(-1, 3).astype(np.float32)
    return replace(sheet(points, paint.BLACK, material), colours=colours)


def _land(rng: Generator, view: View, points: np.ndarray, colours: np.ndarray) -> list[Part]:
    shape = points.shape[:2]
    shade = 1 + 0.2 * paint.noise(rng, shape, (25, 12)) + rng.normal(0, 0.13, shape)
    return [_ground(points, colours * shade[..., None]), _hills(rng, view, rng.uniform(0.2, 0.9))]


def _hills(rng: Generator, view: View, mean: float) -> Part:
    """A far range. It breaks up into islands as `mean`, its height from -1 to 1, falls below 0."""
    shape = (8, 120)
    relief = sum(paint.noise(rng, shape, (4, n)) * 4 / n for n in (5, 13, 37)) + mean
    height = rng.uniform(80, 550) * relief * np.sin(np.linspace(0, np.pi, 8))[:, None] - 5
    reach, angle = np.linspace(7000, 11000, 8)[:, None], np.linspace(-1, 1, 120) * view.half_angle
    colours = paint.one_of(rng, "40583c 5c6448 6c6454") * rng.uniform(0.7, 1.3, (*shape, 1))
    points = vectors(reach * np.sin(angle), height, reach * np.cos(angle))
    # Blended normals would turn away from the camera along the crest, and draw it black.
    return replace(_ground(points, colours), smooth=False)


def _woods(rng: Generator, view: View, near: float) -> Iterator[Prop]:
    """Lines of trees too far off to need trunks."""
    for spot in view.spots(rng, rng.integers(8, 16), near, 2000):
        line = rng.normal(0, (0.09, 0, 0.04)) * spot[2] * rng.uniform(-1, 1, (24, 1, 1))
        crowns = rng.uniform((-4, 0, -4), (4, 1, 4), (24, 12, 3))
        crowns[..., 1] *= rng.uniform(5, 14, (24, 1))
        green = paint.one_of(rng, "2e4a26 3c5a28")
        yield [props.leaves(rng, (spot + line + crowns).reshape(-1, 3), 3 + spot[2] / 300, green)]


def _strewn(
    rng: Generator,
    build: Callable[[Generator], Prop],
    spots: np.ndarray,
    scale: float = 1.0,
    heading: float | None = None,
) -> Iterator[Prop]:
    """A prop on each of the spots [N, 3], copied from a few that are built afresh."""
    models = [merged(build(rng)) for _ in spots[:7]]
    for spot in spots:
        turn = rotation(rng.uniform(0, 2 * np.pi) if heading is None else heading)
        size = scale * rng.uniform(0.9, 1.1)
        yield transformed(models[rng.integers(len(models))], turn, spot, size)
