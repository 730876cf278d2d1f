"""Painted ground and skylines with depth: fields, sea, hills, trees, buildings, poles and wires.

Lengths are in camera heights. Tracing such scenery would cost thirty times as much.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from rgbz.synth.paint import any_colour, blend, dimmed, fractal, looked_up, shade_of
from rgbz.synth.scene import Camera
from rgbz.synth.weather import Weather

# Two colours, the contrast of the fine grain, and how far features stretch sideways.
GROUNDS = {
    "grass": ("4f7a2c", "93a04c", 0.22, 1),
    "meadow": ("6c8c38", "b8a868", 0.3, 1),
    "earth": ("7c6044", "b89c78", 0.35, 1),
    "sand": ("b0a088", "d8ccb4", 0.12, 2),
    "sea": ("285878", "6890a8", 0.3, 5),
    "tarmac": ("606264", "9c9c98", 0.08, 3),
    "snow": ("b8c4d8", "f4f4f8", 0.08, 2),
    "forest": ("1c3018", "50622c", 0.6, 1),
    "town": ("545448", "c0a894", 0.8, 1),
}
_FOLIAGE = ("24401c", "3c5c24", "5c7830", "182418", "6c5c30")
_ROCK = ("5c6470", "70604c", "38482c", "9c8468", "485c78")
_FARTHEST = 300.0


@dataclass(slots=True, eq=False)
class Canvas:
    """Linear colour [h, w, 3], and Z [h, w] that is 0 in the sky."""

    colour: np.ndarray
    depth: np.ndarray

    def cover(self, top: int, colour: np.ndarray, opacity: np.ndarray, depth: np.ndarray) -> None:
        """Lay a band that starts at row `top` over whatever is farther away."""
        rows = np.s_[top : top + len(opacity)]
        behind = self.depth[rows]
        opacity = opacity * ((behind == 0) | (behind > depth))
        self.colour[rows] = blend(self.colour[rows], colour, opacity)
        self.depth[rows] = np.where(opacity >= 0.5, depth, behind)


@dataclass(slots=True, eq=False)
class Painter:
    """Adds scenery, far things first, to the sky that a camera sees."""

    camera: Camera
    weather: Weather
    rng: np.random.Generator
    canvas: Canvas
    visibility: float

    def ground(self, kind: str) -> None:
        x, y, z = self.camera.rays()
        top = int(np.argmax(np.append((y < 0).any(1), True)))
        if top == len(y):
            return
        x, y, z = x[top:], y[top:], z[top:]
        depth = 1 / np.maximum(-y, 1 / _FARTHEST)
        first, second, grain, stretch = GROUNDS[kind]
        # Distance is foreshortened less than it should be, which keeps far texture from aliasing.
        scale = self.camera.focal * self.rng.uniform(0.2, 0.6) * depth**0.6
        u = x * scale / stretch**0.5
        v = np.hypot(z, y) * scale * 2 + y * self.camera.focal / 3
        patches = looked_up(fractal((256, 256), 16, 0.6, self.rng), u / 3 + v / 9, v / 2)
        # The patches displace the grain, or its tiles would be seen to repeat.
        fine = looked_up(
            fractal((256, 256), 8, 0.95, self.rng), 2 * u + 9 * patches, 1.5 * v + u / 7
        )
        colours = (shade_of(code, self.rng, 12) for code in (first, second))
        colour = blend(next(colours), next(colours), 0.5 + patches * self.rng.uniform(0.1, 0.5))
        colour = dimmed(colour, np.exp(fine * grain * self.rng.uniform(0.3, 1.1)))
        self._lay(top, colour, 0.5 - y * self.camera.focal, depth)

    def hills(self, distance: float) -> None:
        height, width = self.camera.size
        rise = height * self.rng.uniform(0.02, 0.2)
        outline = fractal((1, width), width, self.rng.uniform(0.42, 0.58), self.rng)[0]
        crest = self._foot(distance) - rise * (1 + 0.5 * outline).clip(0.05)
        top, rows = self._band(crest.min(), distance)
        if len(rows):
            relief = np.abs(fractal((len(rows), width + 2), 64, 0.6, self.rng))
            slopes = (relief[:, 2:] - relief[:, :-2]) * self.rng.uniform(0.3, 2)
            colour = blend(self._one_of(_ROCK), self._one_of(_ROCK), relief[:, 2:])
            depth = distance * (1 + 0.5 * (rows[-1] - rows) / height + 0.03 * relief[:, 2:])
            self._lay(top, dimmed(colour, np.exp(slopes)), rows - crest, depth)

    def trees(self, distance: float, tallest: float, count: int) -> None:
        """A row of trees, up to `tallest` pixels high."""
        width, foot = self.camera.size[1], self._foot(distance)
        top, rows = self._band(foot - 1.3 * tallest, distance)
        if not len(rows):
            return
        crowns, trunks = np.zeros((2, len(rows), width), np.float32)
        conifers = self.rng.random() < 0.3
        for x, share in self.rng.random((count, 2)):
            tall, x, base = tallest * (0.4 + 0.6 * share), x * width, foot - top
            cv2.line(trunks, _xy(x, base), _xy(x, base - tall / 2), 1, max(round(tall / 30), 1))
            if conifers:
                cone = [(x - tall / 4, base - tall / 9), (x + tall / 4, base), (x, base - tall)]
                cv2.fillConvexPoly(crowns, np.array(cone, np.int32), 1)
                continue
            for dx, dy in self.rng.normal(0, 0.16 * tall, (5, 2)):
                cv2.circle(crowns, _xy(x + dx, base - 0.5 * tall + dy), round(tall / 4), 1, -1)
        crowns[:] = cv2.blur(crowns, (round(tallest / 7) + 1,) * 2)
        leaves = fractal(crowns.shape, max(tallest / 6, 2), 0.9, self.rng)
        opacity = np.maximum((crowns * (1 + 0.3 * leaves) - 0.4) * 6, trunks)
        lit = 0.5 + 0.3 * np.roll(leaves, 2, axis=0)
        colour = blend(self._one_of(_FOLIAGE) * 0.25, self._one_of(_FOLIAGE) * 1.5, lit)
        self._lay(top, colour, opacity, distance * (1 - 0.01 * leaves - 0.05 * crowns))

    def buildings(self, distance: float, tallest: float, count: int) -> None:
        width, foot = self.camera.size[1], self._foot(distance)
        top, rows = self._band(foot - 1.3 * tallest, distance)
        if not len(rows):
            return
        # Drawn at twice the size, for smooth edges.
        image = np.zeros((2 * len(rows), 2 * width, 4), np.float32)
        base, houses = 2 * (foot - top), self.rng.random() < 0.5
        for (x, a, b), wall in zip(
            self.rng.random((count, 3)), any_colour(self.rng, count), strict=True
        ):
            tall, x = 2 * tallest * (0.3 + 0.7 * a), 2 * width * (1.2 * x - 0.2)
            wide = tall * (0.9 + b if houses else 0.3 + 0.7 * b)
            wall = (wall + wall.mean() + 0.15) / 2.5
            eaves, corner = base - tall * (0.65 if houses else 1), x + wide * (0.55 + 0.4 * b)
            cv2.rectangle(image, _xy(x, eaves), _xy(x + wide, base), _paint(wall * 0.5), -1)
            cv2.rectangle(image, _xy(x, eaves), _xy(corner, base), _paint(wall), -1)
            pitch = max(tall / (3 if houses else 6 + 12 * b), 4)
            across, down = _xy(pitch * (0.3 + 0.5 * a), pitch / 2.5)
            rows_of_windows = np.arange(eaves + pitch / 3, base - pitch / 2, pitch).astype(int)
            columns = np.arange(x + pitch / 3, x + wide - pitch / 2, pitch).astype(int)
            glass = _paint(wall * 0.15)
            for row, left in product(rows_of_windows.tolist(), columns.tolist()):
                cv2.rectangle(image, (left, row), (left + across, row + down), glass, -1)
            if houses:
                ends = x + wide * np.array([-0.06, 0.5 * a, 1 - 0.5 * a, 1.06])
                roof = np.stack([ends, [eaves, base - tall, base - tall, eaves]], 1)
                tiles = self._one_of(("8c4c38", "48484c", "6c5848"))
                cv2.fillConvexPoly(image, roof.astype(np.int32), _paint(tiles))
        self._lay_drawing(top, image, distance)

    def poles(self, distance: float) -> None:
        """Masts, lamps and wires: thin, dark things against the sky that are not birds."""
        height, width = (2 * side for side in self.camera.size)
        image = np.zeros((height, width, 4), np.float32)
        paint = _paint(any_colour(self.rng)[0] * 0.4)
        base, thick = min(2 * self._foot(distance), 1.2 * height), int(self.rng.integers(1, 5))
        for x, share, lean in self.rng.random((self.rng.integers(1, 4), 3)):
            head = np.array([width * (x + 0.1 * lean - 0.05), base * (0.25 + 0.6 * share)])
            cv2.line(image, _xy(x * width, base), _xy(*head), paint, thick + 1)
            for bar in range(self.rng.integers(3)):
                arm, drop = np.array([7.0 * thick, 0]), np.array([0, 6.0 * thick * (bar + 0.5)])
                cv2.line(image, _xy(*head - arm + drop), _xy(*head + arm + drop), paint, thick)
            along = np.linspace(0, width, 24)
            away, slope = along - head[0], self.rng.normal(0, 0.15)
            for wire in range(self.rng.choice([0, 0, 2, 3])):
                sag = head[1] + wire * 6 * thick + slope * away + 0.2 * np.abs(away)
                line = np.stack([along, sag - 0.3 * away**2 / width], 1)
                cv2.polylines(image, [line.astype(np.int32)], False, paint, 1)
        self._lay_drawing(0, image, distance)

    def _foot(self, distance: float) -> float:
        """The row at which the ground is this far away."""
        _, down, ahead = self.camera.axes[:, 1]
        return self.camera.size[0] / 2 - (1 / distance + ahead) / down * self.camera.focal

    def _band(self, highest: float, distance: float) -> tuple[int, np.ndarray]:
        """The first row, and the rows [n, 1], from `highest` down to the ground at `distance`."""
        top = max(int(highest) - 1, 0)
        end = min(int(self._foot(distance)) + 2, self.camera.size[0])
        return top, np.arange(top, end, dtype=np.float32)[:, None]

    def _one_of(self, codes: tuple[str, ...]) -> np.ndarray:
        return shade_of(codes[self.rng.integers(len(codes))], self.rng, 12)

    def _lay_drawing(self, top: int, image: np.ndarray, distance: float) -> None:
        """Lay premultiplied RGBA that is twice the size."""
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        opacity = image[..., 3]
        stains = np.exp(0.15 * fractal(opacity.shape, 16, 0.8, self.rng))
        colour = dimmed(image[..., :3], stains / np.maximum(opacity, 0.1))
        left, right = self.rng.uniform(0.8, 1, 2)
        turn = np.linspace(left, right, opacity.shape[1], dtype=np.float32)
        self._lay(top, colour, opacity, np.broadcast_to(distance * turn, opacity.shape))

    def _lay(self, top: int, albedo: np.ndarray, opacity: np.ndarray, depth: np.ndarray) -> None:
        light = self.weather.daylight * (0.3 if self.weather.dusk else 1)
        lit = cv2.transform(albedo, np.diag(light))
        hazed = blend(self.weather.air, lit, np.exp(-depth / self.visibility))
        self.canvas.cover(top, hazed, opacity, depth)


def _xy(x: float, y: float) -> tuple[int, int]:
    return round(x), round(y)


def _paint(colour: np.ndarray) -> list[float]:
    return [*colour.tolist(), 1.0]
