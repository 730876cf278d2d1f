"""Skies: their colours, clouds and sun, as a picture and as light."""

from dataclasses import dataclass
from math import cos, radians, sin
from typing import NamedTuple, Self

import numpy as np

from rgbz.synth.paint import blend, fractal, looked_up, shade_of
from rgbz.synth.scene import Camera, Light


class _Mood(NamedTuple):
    weight: float
    sunny: bool
    dusk: bool
    colours: str  # the zenith, the horizon, lit cloud, shaded cloud, and daylight


_MOODS = (
    _Mood(4, True, False, "4a86d0 b4d2ec fafafa a8b4c8 ffffff"),
    _Mood(3, True, False, "7fb2e4 d8e8f2 ffffff c0ccdc ffffff"),
    _Mood(2, True, False, "1f55b0 6fa6e0 f6f6fa 94a4c4 fffcf6"),
    _Mood(2, True, False, "3f8ca6 9cc8cc f4f0e6 9ab0b8 fcfcf6"),
    _Mood(1.5, True, False, "a4bcdc e4e8ee ffffff c4c8d4 fcfcff"),
    _Mood(1.5, True, True, "7c9cc0 f6d8a8 ffe8c8 8c8894 ffe2c0"),
    _Mood(1, True, True, "4c5868 f89838 ffb060 584848 e8ac80"),
    _Mood(2.5, False, False, "b0b6c0 d4d8dc e4e6e8 9498a4 f0f2f6"),
    _Mood(2, False, False, "dce2e8 f6f6f6 ffffff ccd0d6 f8f8f8"),
    _Mood(1, False, False, "6c7888 a8b0b8 c4c8cc 505864 ccd2dc"),
    _Mood(1, False, True, "70689c e8a8a4 f8b4a4 5c5070 d4b8c4"),
    _Mood(0.5, False, True, "1c3c54 b88c6c c8947c 2c3440 9c98a0"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Weather:
    """Colours are linear [3].

    Attributes:
        daylight: the colour and strength of the light that falls on things; white is 1.
        sun: the direction towards it.
        cloud: noise [h, w], which is cloud where it exceeds `clearing`.
        cloud_scale: how many of its pixels span the sky; fewer make larger clouds.
        crispness: how quickly a cloud's edge turns opaque.
        falloff: how quickly the horizon's colour gives way to the zenith's.
    """

    sunny: bool
    dusk: bool
    zenith: np.ndarray
    horizon: np.ndarray
    lit: np.ndarray
    shade: np.ndarray
    daylight: np.ndarray
    sun: np.ndarray
    cloud: np.ndarray | None
    cloud_scale: float
    clearing: float
    crispness: float
    falloff: float

    @classmethod
    def draw(cls, rng: np.random.Generator, sunny: bool | None = None) -> Self:
        moods = [mood for mood in _MOODS if sunny in (None, mood.sunny)]
        weights = np.array([mood.weight for mood in moods])
        mood = moods[rng.choice(len(moods), p=weights / weights.sum())]
        zenith, horizon, lit, shade, daylight = mood.colours.split()
        height = radians(rng.uniform(6, 20) if mood.dusk else rng.triangular(10, 22, 75))
        bearing = rng.uniform(0, 2 * np.pi)
        cloudy = rng.random() < 0.6
        return cls(
            mood.sunny,
            mood.dusk,
            zenith=shade_of(zenith, rng, 12 if mood.sunny else 6),
            horizon=shade_of(horizon, rng, 6),
            lit=shade_of(lit, rng, 3),
            shade=shade_of(shade, rng, 6),
            daylight=shade_of(daylight, rng, 3),
            sun=np.array([cos(height) * sin(bearing), sin(height), cos(height) * cos(bearing)]),
            cloud=fractal((512, 512), 128, rng.uniform(0.5, 0.64), rng) if cloudy else None,
            cloud_scale=float(np.exp(rng.uniform(4.7, 6))),
            clearing=rng.uniform(-0.6, 1.1) - (not mood.sunny),
            crispness=float(np.exp(rng.uniform(-1.6, 1.2))),
            falloff=rng.uniform(1.5, 5),
        )

    @property
    def air(self) -> np.ndarray:
        """[3]: the colour that distant things fade into."""
        return (self.horizon * 3 + self.zenith) / 4

    def sky(self, camera: Camera) -> np.ndarray:
        """[h, w, 3]: what the camera would see with nothing in the way."""
        # A long lens gets smaller clouds and a steeper gradient, or its sky would be blank.
        return self._radiance(camera.rays(), zoom=max(50 / camera.fov, 1))

    def light(self, ground: np.ndarray | None = None) -> Light:
        """The sun and sky that light a scene. The `ground`'s albedo tints what comes from below."""
        rows, columns = np.mgrid[0.5:16, 0.5:32].astype(np.float32) * np.float32(np.pi / 16)
        rays = np.stack(
            [np.sin(rows) * np.sin(columns), np.cos(rows), -np.sin(rows) * np.cos(columns)]
        )
        sky = self._radiance(rays, zoom=0.3)
        # A photo's sky is more vivid than the light that it gives, and is exposed for the subject.
        sky = (sky + sky.mean(2, keepdims=True)) / 2
        sky *= self.daylight.mean() * (0.42 if self.sunny else 0.85) / sky[:8].mean()
        if ground is not None:
            sky[8:] = ground * self.daylight
        return Light(self.sun, self.daylight * (3.0 if self.sunny else 0.35), sky)

    def _radiance(self, rays: np.ndarray, zoom: float) -> np.ndarray:
        x, y, z = rays / np.sqrt((rays * rays).sum(0))
        y = np.abs(y)
        sky = blend(self.zenith, self.horizon, np.exp(y * -self.falloff * max(zoom, 1) ** 0.5))
        if self.cloud is None:
            return sky
        # The clouds lie on a shallow dome, so that they crowd towards the horizon.
        reach = self.cloud_scale * zoom / (y + 0.3)
        u, v = (x + 0.4 * z) * reach, (z - 0.4 * x) * reach
        density = looked_up(self.cloud, u, v) - self.clearing
        sunward = looked_up(self.cloud, u + 10 * self.sun[0], v + 10 * self.sun[2]) - self.clearing
        cloud = blend(self.lit, self.shade, 0.1 + 0.27 * density + 0.4 * (sunward - density))
        opacity = (density * self.crispness).clip(0, 1)
        return blend(sky, cloud, opacity * (2 - opacity) * (0.4 + 8 * y).clip(0, 1))
