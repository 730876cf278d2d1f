"""Propellers, still or spinning, for aeroplanes and drones."""

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, rotation, transformed
from rgbz.synth.objects.shapes import sheet, vectors


def propeller(
    rng: Generator, radius: float, blades: int, colour: np.ndarray, spinning: bool
) -> list[Part]:
    """A propeller on the Y axis, at a random turn. A spinning blade smears into a fan."""
    out = np.array([0.02, 0.15, 0.35, 0.65, 0.9, 1])[:, None]
    if spinning:
        smear = (rng.uniform(0.15, 0.6) if rng.random() < 0.9 else np.pi / blades) * np.linspace(
            -1, 1, 7
        )
        points = vectors(out * np.cos(smear), 0.05 * out * smear, out * np.sin(smear))[[0, 3, 5]]
    else:
        width = np.array([0.04, 0.06, 0.11, 0.09, 0.055, 0.015])[:, None] * (-1, 1)
        points = vectors(out, width * (0.7 - 0.4 * out), width)
    blade = sheet(points * radius, colour, "blur" if spinning else "matte")
    turns = rng.uniform(0, np.pi) + 2 * np.pi * np.arange(blades) / blades
    return [part for turn in turns for part in transformed([blade], rotation(turn))]
