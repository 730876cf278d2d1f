"""Hot-air balloons: an envelope of bulging gores, and a basket on ropes."""

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.shapes import blob, box, rod, sheet, vectors


def build(rng: Generator) -> list[Part]:
    """Built around a crown of radius 1 at the origin, then scaled to metres."""
    mouth, neck = rng.uniform(0.13, 0.22), -rng.uniform(1.15, 1.7)
    parts = [_envelope(rng, mouth, neck), *_basket(rng, mouth, neck)]
    return transformed(parts, scale=rng.uniform(7, 11))


def _envelope(rng: Generator, mouth: float, neck: float) -> Part:
    # A dome, which runs on below its equator into a cone down to the mouth.
    angle, dome = np.linspace(0.01, 2.15, 14), rng.uniform(0.72, 1)
    radius, height = np.sin(angle), dome * np.cos(angle)
    radius = np.r_[radius, np.linspace(radius[-1], mouth, 7)[1:]]
    height = np.r_[height, np.linspace(height[-1], neck, 7)[1:]]
    gores = rng.choice([12, 16, 20, 24, 28])
    around = np.linspace(0, 2 * np.pi, 4 * gores + 1)
    bulge = 1 + rng.uniform(0.2, 0.9) / gores * np.abs(np.sin(around * gores / 2))
    rings = radius[:, None] * bulge
    points = vectors(rings * np.sin(around), height[:, None], rings * np.cos(around))

    texture = paint.panels(rng, 20, gores).repeat(5, 0).repeat(8, 1)
    if rng.random() < 0.4:
        ink = paint.one_of(rng, "ececea 1c1c1e c01820 16265e")
        for side in np.split(texture[42 : rng.integers(50, 60)], 2, axis=1):
            paint.letter(rng, side[:, : 5 * gores // 2], ink)
    if rng.random() < 0.6:
        texture[-rng.integers(5, 14) :] = paint.one_of(rng, "1c1c1e b01820 16265e")
    texture[:, ::8] *= rng.uniform(0.5, 1)
    return sheet(points, paint.mottled(rng, texture, 0.08, (5, 12)), "fabric")


def _basket(rng: Generator, mouth: float, neck: float) -> list[Part]:
    width, height = rng.uniform(0.1, 0.17), rng.uniform(0.09, 0.14)
    length, rim = width * rng.uniform(1, 1.9), neck - rng.uniform(0.06, 0.18)
    wicker = paint.one_of(rng, "7a5630 4a3420 9a7444 30241c")
    parts = [
        box((0, rim - height / 2, 0), (width, height, length), wicker),
        blob((0, neck - 0.02, 0), 0.04, paint.GREY, "metal"),
    ]
    for x, z in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        corner, hem = (x * width / 2, rim, z * length / 2), (x * mouth * 0.7, neck, z * mouth * 0.7)
        head = (x * width / 4, rim + 0.02, z * length / 4)
        parts += [rod(corner, hem, 0.009, paint.BLACK), blob(head, 0.035, paint.vivid(rng) / 3)]
    return parts
