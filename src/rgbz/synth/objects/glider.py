"""Hang gliders, in metres: a swept sail over a control frame, with a pilot lying in it."""

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part
from rgbz.synth.objects import paint
from rgbz.synth.objects.shapes import blob, mirrored, rod, sheet, tube, vectors


def build(rng: Generator) -> list[Part]:
    half_span, chord, sweep = rng.uniform(4.3, 5.3), rng.uniform(2, 2.9), rng.uniform(0.42, 0.65)
    span, back = np.linspace(-1, 1, 33), np.linspace(0, 1, 7)[:, None]
    out = np.abs(span)
    chords = chord * (1 - 0.62 * out**0.8) * np.sqrt(1 - 0.92 * out**14)
    chords[1::2] *= 0.97
    # The tips wash out: their trailing edges ride up.
    height = chords * (0.07 * np.sin(np.pi * back**0.6) + rng.uniform(0.1, 0.3) * out * back)
    z = 1.5 - sweep * half_span * out - chords * back
    points = vectors(half_span * span, height - rng.uniform(0, 0.3) * out, z)

    sail, across, down = paint.canvas(32, 64, paint.WHITE)
    if rng.random() < 0.35:
        sail = paint.cloth(rng)
    else:
        slant = down + rng.uniform(-0.3, 0.3) * np.abs(2 * across - 1)
        for edge in np.sort(rng.uniform(0.15, 0.75, rng.integers(1, 4)))[::-1]:
            sail[slant < edge] = paint.vivid(rng)
    sail[:, ::4] *= 0.85

    bar = np.array([rng.uniform(0.6, 0.75), -rng.uniform(1.45, 1.7), 0.45])
    half = [
        rod((0, 0, 0), bar, 0.035, paint.GREY),
        rod(bar * (0, 1, 1), bar, 0.03, paint.GREY),
        rod((0, 0, 0.1), points[0, 26], 0.035, paint.GREY),
        *(rod(bar, end, 0.006, paint.GREY) for end in (points[0, 26], points[0, 16])),
    ]
    parts = [
        sheet(points, sail, "fabric"),
        tube(points[0], 0.07 - 0.045 * out, sail[0, 32], sides=6),
        rod((0, 0, 1.5), (0, 0, 0.9 - chord), 0.035, paint.GREY),
        *mirrored(half),
        *_pilot(rng, bar),
    ]
    if rng.random() < 0.6:
        parts += [rod((0, 0, 0), (0, 1.1, 0), 0.03, paint.GREY)]
    return parts


def _pilot(rng: Generator, bar: np.ndarray) -> list[Part]:
    """Prone in a pod harness, with both hands on the bar that ends at `bar`."""
    harness = paint.one_of(rng, "1c1c1e 202838") if rng.random() < 0.5 else paint.vivid(rng)
    level, shift, sleeve = bar[1] + 0.42, rng.uniform(-0.2, 0.2), paint.vivid(rng) / 2
    pod = vectors(shift, level, np.array([0.55, 0.45, 0.1, -0.4, -0.9, -1.3, -1.4]))
    parts = [
        tube(pod, (0, 0.21, 0.25, 0.22, 0.16, 0.11, 0), harness, sides=10),
        blob((shift, level + 0.04, 0.68), 0.14, paint.one_of(rng, "ececea c01820 1c1c1e"), "gloss"),
        rod((0, 0, -0.05), pod[2], 0.025, paint.BLACK),
    ]
    for side in (-1, 1):
        elbow, hand = (shift + 0.38 * side, level - 0.2, 0.25), bar * (0.5 * side, 1, 1)
        parts += [tube([pod[1] + (0.17 * side, 0, 0), elbow, hand], 0.06, sleeve, sides=6)]
    return parts
