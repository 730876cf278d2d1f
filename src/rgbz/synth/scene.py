"""What the tracer is given and what it returns, as plain data. Metres, Y up, linear colour."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import radians, tan

import numpy as np

from rgbz.synth.geometry import Part

# Top, left, height and width, in pixels.
Window = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole at `eye` that looks at `target`.

    Attributes:
        size: the image's height and width.
        fov: degrees across the image's width.
        up: the direction that the image's top leans towards.
    """

    eye: np.ndarray
    target: np.ndarray
    size: tuple[int, int]
    fov: float
    up: tuple[float, float, float] = (0.0, 1.0, 0.0)

    @property
    def focal(self) -> float:
        """The focal length in pixels."""
        return self.size[1] / 2 / tan(radians(self.fov) / 2)

    @cached_property
    def axes(self) -> np.ndarray:
        """[3, 3], whose rows are the image's right, its down, and the optical axis."""
        ahead = np.subtract(self.target, self.eye, dtype=np.float64)
        right = np.cross(ahead, self.up)
        axes = np.stack([right, np.cross(ahead, right), ahead])
        return axes / np.linalg.norm(axes, axis=1, keepdims=True)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Points [N, 3] as x and y in pixels from the image's top left corner, and Z."""
        seen = (points - self.eye) @ self.axes.T
        seen[:, :2] *= self.focal / np.maximum(seen[:, 2:], 1e-9)
        return seen + np.array([self.size[1] / 2, self.size[0] / 2, 0])

    def rays(self, window: Window | None = None) -> np.ndarray:
        """float32 [3, h, w]: the step through each pixel's centre that adds 1 to Z."""
        top, left, height, width = window or (0, 0, *self.size)
        right, down, ahead = self.axes.astype(np.float32)[:, :, None, None]
        x = (np.arange(width, dtype=np.float32) + left + 0.5 - self.size[1] / 2) / self.focal
        y = (np.arange(height, dtype=np.float32) + top + 0.5 - self.size[0] / 2) / self.focal
        return (ahead + right * x) + down * y[:, None]


@dataclass(frozen=True, slots=True, eq=False)
class Light:
    """A sun and a sky.

    Attributes:
        sun: [3], the direction towards it.
        sunlight: [3], its irradiance; pi turns a white card that faces it to 1.
        sky: float32 [h, 2h, 3], radiance by latitude and longitude, with the zenith on top.
    """

    sun: np.ndarray = field(default_factory=lambda: np.array([0.4, 0.8, 0.45]))
    sunlight: np.ndarray = field(default_factory=lambda: np.full(3, 2.4))
    sky: np.ndarray = field(default_factory=lambda: np.full((4, 8, 3), 0.45, np.float32))


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """`objects` get a mask each; `scenery` is drawn and has depth, but no label."""

    camera: Camera
    objects: Sequence[Sequence[Part]]
    scenery: Sequence[Part] = ()
    light: Light = field(default_factory=Light)


@dataclass(frozen=True, slots=True, eq=False)
class Layer:
    """A traced scene, clear where the sky is.

    Attributes:
        colour: float32 [h, w, 4], linear RGB premultiplied by the fourth channel, its opacity.
        depth: float32 [h, w], Z at each pixel's centre, or 0.
        ids: int32 [h, w], which object is at each pixel's centre, counted from 1; or 0.
    """

    colour: np.ndarray
    depth: np.ndarray
    ids: np.ndarray


@dataclass(frozen=True, slots=True, eq=False)
class Render:
    """A finished image: uint8 `rgb` [h, w, 3], with `depth` and `ids` as in a layer.

    `names[i]` is the class of the object whose id is i + 1, or None if it gets no label.
    """

    rgb: np.ndarray
    depth: np.ndarray
    ids: np.ndarray
    names: Sequence[str | None]
