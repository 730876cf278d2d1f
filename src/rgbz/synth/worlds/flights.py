"""Paths through a world that keep a thing above the ground and in sight of the camera."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, bounds, rotation, transformed
from rgbz.synth.objects.shapes import vectors
from rgbz.synth.scene import Camera
from rgbz.synth.worlds.scenery import Scenery

# A thing's longest side, as a share of the image's shorter side.
APPARENT_SIZES = (0.04, 0.45)
_TRIES = 100


@dataclass(frozen=True, eq=False)
class Flight:
    """A steady, banked turn. Times are seconds from the middle of the sequence.

    Attributes:
        shape: the thing's own parts at a time.
        size: its longest side in metres.
        middle: [3], where it is at time 0.
        heading, pitch, roll: its attitude then, in radians.
        speed: metres a second over the ground.
        climb: metres up for each metre along.
    """

    shape: Callable[[float], list[Part]]
    size: float
    middle: np.ndarray
    heading: float
    pitch: float
    roll: float
    speed: float
    climb: float

    @property
    def turning(self) -> float:
        """Radians a second, towards the lower wing."""
        return -0.4 * np.sin(self.roll)

    def position(self, seconds: float | np.ndarray) -> np.ndarray:
        """[..., 3] at times [...]."""
        turned = self.turning * seconds
        chord = self.speed * seconds * np.sinc(turned / (2 * np.pi))
        bearing, rise = self.heading + turned / 2, self.climb * self.speed * seconds
        return self.middle + vectors(chord * np.sin(bearing), rise, chord * np.cos(bearing))

    def parts(self, seconds: float) -> list[Part]:
        attitude = rotation(self.heading + self.turning * seconds, self.pitch, self.roll)
        return transformed(self.shape(seconds), attitude, self.position(seconds))


@dataclass(frozen=True, eq=False)
class Airspace:
    """What a flight has to fit: the scenery, and the camera at each of a few times [T]."""

    scenery: Scenery
    times: np.ndarray
    cameras: Sequence[Camera]

    def plan(
        self,
        rng: Generator,
        shape: Callable[[float], list[Part]],
        tilt: tuple[float, float],
        lengths_a_second: float,
        others: Sequence[Flight],
    ) -> Flight:
        """A random flight with no faults, or else the one of those tried that has the fewest.

        Things keep their true size, so the size that one appears decides how far off it is.
        """
        size = float(np.ptp(bounds(shape(0)), axis=0).max())
        camera = self.cameras[len(self.cameras) // 2]
        height, width = camera.size
        tried = []
        for _ in range(_TRIES):
            pixels = min(camera.size) * np.exp(rng.uniform(*np.log(APPARENT_SIZES)))
            metres_a_pixel = size / pixels
            across, down = rng.uniform(-0.45, 0.45, 2) * (width, height)
            middle = (
                camera.eye + metres_a_pixel * np.array([across, down, camera.focal]) @ camera.axes
            )
            # Whatever would cross the frame before the sequence ends is slowed down.
            limit = 0.6 * width * metres_a_pixel / max(np.ptp(self.times), 1e-9)
            speed = min(lengths_a_second * size * rng.uniform(0.6, 1.4), limit)
            heading, climb = rng.uniform(0, 2 * np.pi), rng.normal(0, 0.08)
            flight = Flight(shape, size, middle, heading, *tilt, speed, climb)
            if not (faults := self._faults(flight, others)):
                return flight
            tried.append((faults, flight))
        return min(tried, key=lambda pair: pair[0])[1]

    def _faults(self, flight: Flight, others: Sequence[Flight]) -> int:
        """How often the flight is too low, out of frame, hidden, or on top of another."""
        path, camera = flight.position(self.times), self.cameras[len(self.cameras) // 2]
        seen = self._seen(path)
        inside = (np.abs(seen[:, :2] / camera.size[::-1] - 0.5) < 0.47).all(1)
        faults = [
            # A flight under the ground is worse than any number of other faults.
            100 * (path[:, 1] < flight.size + 0.5),
            ~inside | (seen[:, 2] < 1.5 * flight.size),
            self.scenery.hides(camera.eye, path),
        ]
        for other in others:
            there = self._seen(other.position(self.times))
            reach = camera.focal * np.maximum(flight.size / seen[:, 2], other.size / there[:, 2])
            faults.append(np.linalg.norm((seen - there)[:, :2], axis=1) < 0.5 * reach)
        return int(np.sum(faults))

    def _seen(self, path: np.ndarray) -> np.ndarray:
        """[T, 3]: x, y and Z of each point in the camera of its time."""
        pairs = zip(self.cameras, path, strict=True)
        return np.concatenate([camera.project(point[None]) for camera, point in pairs])
