"""The generated backgrounds of rig frames. Their depth has no unit until objects are placed."""

from collections.abc import Callable
from dataclasses import replace
from math import atan, tan

import cv2
import numpy as np

from rgbz.synth.landscape import GROUNDS, Canvas, Painter
from rgbz.synth.paint import any_colour, blend, blurred, dimmed, filled, fractal, looked_up
from rgbz.synth.scene import Camera
from rgbz.synth.weather import Weather

Backdrop = Callable[[Camera, Weather, np.random.Generator], Canvas]


def sky(camera: Camera, weather: Weather, rng: np.random.Generator) -> Canvas:
    """Looking up, now and then past a treetop, a roof or a mast."""
    if rng.random() < 0.7:
        return _painter(camera, rng.uniform(1, 2.2), weather, rng).canvas
    painter = _painter(camera, rng.uniform(1, 1.15), weather, rng)
    _stand_something(painter, rng.uniform(0.3, 0.7) * camera.size[0], rng.uniform(8, 30))
    return painter.canvas


def grass(camera: Camera, weather: Weather, rng: np.random.Generator) -> Canvas:
    """Dale's sky and grass."""
    painter = _painter(camera, rng.uniform(0.35, 0.85), weather, rng)
    painter.ground("grass")
    return painter.canvas


def landscape(camera: Camera, weather: Weather, rng: np.random.Generator) -> Canvas:
    """Any ground, under any skyline."""
    painter = _painter(camera, rng.triangular(0.2, 0.9, 1.02), weather, rng)
    painter.ground(str(rng.choice([*GROUNDS, "grass", "sea"])))
    for distance in (250, 120)[: rng.integers(3)]:
        painter.hills(distance * rng.uniform(0.5, 1))
    height = camera.size[0]
    if rng.random() < 0.3:
        painter.buildings(rng.uniform(40, 60), height * rng.uniform(0.03, 0.25), 25)
    if rng.random() < 0.45:
        painter.trees(
            rng.uniform(20, 50), height * rng.uniform(0.04, 0.35), int(rng.integers(10, 60))
        )
    if rng.random() < 0.35:
        _stand_something(painter, height * rng.uniform(0.25, 0.8), rng.uniform(6, 18))
    return painter.canvas


def ground(camera: Camera, weather: Weather, rng: np.random.Generator) -> Canvas:
    """Looking down, with no sky in sight."""
    painter = _painter(camera, rng.uniform(-0.8, -0.05), weather, rng)
    painter.ground(str(rng.choice([*GROUNDS, "grass", "grass"])))
    return painter.canvas


def checker(camera: Camera, weather: Weather, rng: np.random.Generator) -> Canvas:
    """Dale's fine checks, on a slanting wall."""
    depth = wall(camera.size, rng)
    colours = any_colour(rng, 2) if rng.random() < 0.5 else np.repeat([[0.03], [0.8]], 3, axis=1)
    board = np.kron(np.eye(2), np.ones((8, 8))).astype(np.float32)
    squares = rng.uniform(8, 40) / max(camera.size)
    x, y = (offset * depth * (8 * squares) for offset in _offsets(camera.size))
    return Canvas(blend(colours[0], colours[1], looked_up(board, x, y)), depth)


def clutter(camera: Camera, weather: Weather, rng: np.random.Generator) -> Canvas:
    """Shapes of every size heaped on each other, which has the statistics of a busy photo."""
    height, width = camera.size
    palette = any_colour(rng, int(rng.integers(3, 12)))
    image = filled((2 * height, 2 * width), palette[0])
    count = rng.integers(40, 400)
    radii = np.sort(max(camera.size) * 0.03 / rng.uniform(0.001, 1, count) ** 0.6)[::-1]
    lean = rng.choice([0, rng.uniform(0, 90)])
    colours = palette[rng.integers(len(palette), size=count)] * rng.lognormal(0, 0.4, (count, 1))
    for radius, colour, (x, y, a, b) in zip(radii, colours, rng.random((count, 4)), strict=True):
        shape = ((2 * width * x, 2 * height * y), (radius / (a + 0.15), radius * (a + 0.15)))
        if b < 0.4:
            cv2.ellipse(image, (*shape, 450 * b), colour.tolist(), -1)
        else:
            corners = cv2.boxPoints((*shape, lean + 90 * (b < 0.7)))
            cv2.fillConvexPoly(image, corners.astype(np.int32), colour.tolist())
    image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    image = dimmed(image, np.exp(rng.uniform(0.1, 0.5) * fractal(camera.size, 64, 0.8, rng)))
    return Canvas(image, wall(camera.size, rng))


def camouflage(camera: Camera, weather: Weather, rng: np.random.Generator) -> Canvas:
    """A blotched wall. The rig paints objects with the same blotches."""
    image = filled(camera.size, any_colour(rng)[0])
    cell = max(camera.size) / rng.uniform(12, 40)
    for colour in any_colour(rng, 3):
        image = blend(image, colour, 4 * fractal(camera.size, cell, 0.55, rng) - 1)
    return Canvas(blurred(image, 0.5), wall(camera.size, rng))


GENERATED: dict[str, Backdrop] = {
    paint.__name__: paint for paint in (sky, grass, landscape, ground, checker, clutter, camouflage)
}


def wall(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Z [h, w] of a plane that is 1 away at the image's centre, and slants steeply."""
    x, y = _offsets(size)
    bearing = rng.uniform(0, 2 * np.pi)
    across, down = (np.array([np.cos(bearing), np.sin(bearing)]) * rng.uniform(0.6, 1.1)).tolist()
    return 1 / (1 + across * x / size[1] + down * y / size[0])


def facing(camera: Camera, horizon: float, bearing: float = 0.0) -> Camera:
    """The camera turned so that the horizon lies this share of the way down its image."""
    pitch = atan((horizon - 0.5) * camera.size[0] / camera.focal)
    ahead = np.array([np.sin(bearing), tan(pitch), -np.cos(bearing)])
    return replace(camera, target=camera.eye + ahead)


def _offsets(size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each column's [w] and row's [h, 1] distance from the image's centre."""
    y, x = (np.arange(side, dtype=np.float32) + (1 - side) / 2 for side in size)
    return x, y[:, None]


def _painter(camera: Camera, horizon: float, weather: Weather, rng: np.random.Generator) -> Painter:
    camera = facing(camera, horizon)
    canvas = Canvas(_marked(weather.sky(camera), weather, rng), np.zeros(camera.size, np.float32))
    return Painter(camera, weather, rng, canvas, visibility=float(np.exp(rng.uniform(5, 8))))


def _marked(sky: np.ndarray, weather: Weather, rng: np.random.Generator) -> np.ndarray:
    """Now and then a sun, a moon or a contrail, which a detector must learn to pass over."""
    if rng.random() > (0.4 if weather.dusk else 0.12):
        return sky
    x, y = _offsets(sky.shape[:2])
    side = max(sky.shape)
    x, y = x - rng.uniform(-0.45, 0.45) * len(x), y - rng.uniform(-0.45, 0.3) * len(y)
    radius, away = side * rng.uniform(0.008, 0.04), np.hypot(x, y)
    match rng.integers(2 if weather.dusk else 3):
        case 0:
            glow = 0.7 * np.exp(away / (-side * rng.uniform(0.05, 0.3)))
            return blend(sky, weather.daylight * 2.5, np.maximum(radius - away, glow))
        case 1:
            bite = np.hypot(x - radius * rng.uniform(0.4, 2), y + radius / 3) - radius
            return blend(sky, weather.lit, 0.8 * np.minimum(radius - away, bite).clip(0, 1))
        case _:
            across = np.abs(y - x * rng.normal(0, 0.6))
            return blend(sky, weather.lit, np.exp(-4 * across / radius - 3 * away / side))


def _stand_something(painter: Painter, tallest: float, distance: float) -> None:
    count = int(painter.rng.integers(1, 5))
    match painter.rng.integers(4):
        case 0:
            painter.poles(distance)
        case 1:
            painter.buildings(distance, tallest * 0.8, count)
        case _:
            painter.trees(distance, tallest, count)
