"""Kites. Each is built about two units wide, lying flat, with its line below.

Labellers put a kite's ribbons inside its box and leave its lines out, and so does `labelled`.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from rgbz.synth.geometry import Part, rotation, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.shapes import X, Y, blob, rod, sheet, tube, unlabelled, vectors


def build(rng: Generator) -> list[Part]:
    kinds = (_delta, _diamond, _bird, _foil, _surf, _creature, _box)
    kind = kinds[rng.choice(len(kinds), p=(0.24, 0.15, 0.09, 0.13, 0.25, 0.1, 0.04))]
    metres = rng.uniform(1.2, 2.8) if kind in (_foil, _surf) else rng.uniform(0.5, 1.2)
    return transformed(kind(rng, paint.cloth(rng)), scale=metres)


def _delta(rng: Generator, cloth: np.ndarray) -> list[Part]:
    length, notch = rng.uniform(0.8, 1.3), rng.uniform(0.55, 1.1)
    trailing = -length * np.array([max(notch, 0.8), notch, 1])
    parts = _sail(rng, cloth, (0, 0.4, 1), (0, -0.38 * length, 0.02 - length), trailing)
    keel = vectors(0, np.array([[0], [-0.3]]), [(-0.15, trailing[0]), (-0.4, -0.42)])
    parts += [sheet(keel, cloth[32, 32], "fabric"), *_lines(rng, [(0, -0.3, -0.4)])]
    middle, tips = [(0, 0, trailing[0])], [(x, 0.1, -length) for x in (-0.97, 0.97)]
    return parts + _ribbons(rng, ([], [], middle, tips, middle + tips)[rng.integers(5)], cloth)


def _diamond(rng: Generator, cloth: np.ndarray) -> list[Part]:
    length = rng.uniform(2, 2.7)
    # A short edge at each tip makes a six-sided rokkaku of it.
    spar, edge = -length * rng.uniform(0.25, 0.42), 0.02 if rng.random() < 0.8 else length * 0.45
    parts = _sail(rng, cloth, (0, 1), (0, spar), (-length, spar - edge))
    parts += _lines(rng, [(0, 0, spar)])
    return parts + _ribbons(rng, [(0, 0, -length)] * rng.choice([0, 1, 1, 2, 3]), cloth, 1.4)


def _bird(rng: Generator, cloth: np.ndarray) -> list[Part]:
    """A bird or a butterfly, cut from flat cloth."""
    out = (0, 0.1, 0.2, 0.5, 0.8, 1)
    outlines = (
        ((0.25, 0.05, 0, 0.12, 0, -0.3), (-0.95, -1, -0.5, -0.55, -0.42, -0.35)),
        ((0, -0.05, 0.1, 0.35, 0.42, 0.3), (-0.6, -0.7, -0.95, -1, -0.35, 0.05)),
    )
    leading, trailing = outlines[rng.integers(2)] + rng.uniform(-0.02, 0.02, (2, 6))
    parts = _sail(rng, cloth, out, leading, trailing) + _lines(rng, [(0, 0, -0.2)])
    return parts + _ribbons(rng, [(x, 0, -0.9) for x in (-0.15, 0.15)][: rng.integers(3)], cloth)


def _foil(rng: Generator, cloth: np.ndarray) -> list[Part]:
    """Soft cells, blown up by the wind into a shallow arch."""
    cells = int(rng.integers(7, 15))
    top = _arch(rng.uniform(0.6, 1.1), rng.uniform(0.6, 1.1), rng.uniform(0.2, 0.7), 2 * cells + 1)
    depth = np.sin(np.pi * np.linspace(0, 1, len(top)) ** 0.6)[:, None] * np.resize(
        [0.6, 1], 2 * cells + 1
    )
    bottom = top - 0.12 * depth[..., None] * Y
    skins = [sheet(skin, cloth, "fabric") for skin in (top, bottom)]
    return skins + _lines(rng, bottom[2, [0, cells // 2, -1 - cells // 2, -1]])


def _surf(rng: Generator, cloth: np.ndarray) -> list[Part]:
    """A kitesurfer's deep arch, on an inflated leading edge and struts."""
    canopy = _arch(rng.uniform(1.15, 1.65), rng.uniform(0.65, 0.95), rng.uniform(0.55, 0.85), 25)
    bladder = paint.one_of(rng, "1c1c1e 1c1c1e ececea") if rng.random() < 0.7 else cloth[0, 0]
    girth = 0.025 + 0.035 * np.sin(np.linspace(0, np.pi, 25))
    struts = (tube(canopy[:, c], np.linspace(0.035, 0.012, 7), bladder) for c in range(4, 21, 4))
    parts = [sheet(canopy, cloth, "fabric"), tube(canopy[0], girth, bladder), *struts]
    return parts + _lines(rng, canopy[0, [0, -1]])


def _creature(rng: Generator, cloth: np.ndarray) -> list[Part]:
    """A soft octopus or serpent: a head, and a great deal of tail."""
    head = blob((0, 0, 0), (0.55, rng.uniform(0.12, 0.4), rng.uniform(0.55, 0.8)), cloth, "fabric")
    parts = [head, *_lines(rng, [(0, -0.1, 0.3)])]
    for x in (-0.22, 0.22):
        parts += [blob((x, 0, 0.3), (0.12, 0.36, 0.12), paint.WHITE, sides=8)]
    if rng.random() < 0.5:
        return parts + _ribbons(rng, [(0, 0, -0.3)], cloth, 1.5, 0.42)
    return parts + _ribbons(rng, vectors(np.linspace(-0.4, 0.4, 6), 0, -0.4), cloth, 1, 0.09)


def _box(rng: Generator, cloth: np.ndarray) -> list[Part]:
    angle = np.linspace(0, 2 * np.pi, rng.choice([4, 5, 7]))
    ring = 0.6 * vectors(np.sin(angle), -np.cos(angle), 0)
    cell, length = rng.uniform(0.5, 0.7), rng.uniform(1.7, 2.2)
    ends = ((0, -cell), (cell - length, -length))
    cells = [sheet(ring + vectors(0, 0, z)[:, None], cloth, "fabric", False) for z in ends]
    spars = [rod(corner, corner - (0, 0, length), 0.012, paint.BLACK) for corner in ring[1:]]
    return cells + spars + _lines(rng, ring[:1])


def _sail(
    rng: Generator, cloth: np.ndarray, out: ArrayLike, leading: ArrayLike, trailing: ArrayLike
) -> list[Part]:
    """Cloth on a spine and a spreader, between edges whose Z is given at distances `out`."""
    x, back = np.linspace(-1, 1, 21), np.linspace(0, 1, 7)[:, None]
    front, rear = (
        np.interp(np.abs(x), np.asarray(out), np.asarray(e)) for e in (leading, trailing)
    )
    z = front + (rear - front) * back
    billow = rng.uniform(0.03, 0.16) * np.abs(np.sin(np.pi * x)) * back
    points = vectors(x, rng.uniform(0.05, 0.3) * np.abs(x) + billow, z)
    uv = vectors((x + 1) / 2, (z.max() - z) / np.ptp(z), 0)[..., :2]
    spars = [points[0], points[:, 10], points[1, [3, 17]]]
    return [
        sheet(points, cloth, "fabric", uv=uv),
        *(tube(s, 0.01, paint.BLACK, sides=4) for s in spars),
    ]


def _arch(half_angle: float, chord: float, taper: float, columns: int) -> np.ndarray:
    """[7, columns, 3]: a canopy from its leading edge back, curved about the Z axis."""
    span, back = np.linspace(-1, 1, columns), np.linspace(0, 1, 7)[:, None]
    chords = chord * (1 - taper * np.abs(span) ** 2.5)
    radius = 1.3 / half_angle + 0.13 * chords * np.sin(np.pi * back**0.6)
    angle = half_angle * span
    return vectors(radius * np.sin(angle), radius * np.cos(angle), chords * (0.75 - back))


def _ribbons(
    rng: Generator, roots: ArrayLike, cloth: np.ndarray, reach: float = 1.0, width: float = 0.0
) -> list[Part]:
    """Tails that stream from each of the roots [N, 3], in the sail's colours."""
    length, width = reach * rng.uniform(1.2, 3.6), width or rng.uniform(0.04, 0.12)
    wind, parts = rotation(rng.normal(0, 0.3), -rng.uniform(0, 0.8)), []
    along = np.linspace(0, 1, 28)[:, None]
    for root in np.reshape(roots, (-1, 3)):
        turns = rng.uniform(3, 13, 3) * along + rng.uniform(0, 2 * np.pi, 3)
        sway = np.sin(turns) * along**0.7 * length * rng.uniform(0.03, 0.1)
        middle = vectors(sway[:, 0], sway[:, 1], -length * along[:, 0])
        twist = 3 * sway[:, 2:]
        edge = width * (1 - 0.7 * along) * (np.cos(twist) * X + np.sin(twist) * Y)
        ribbon = sheet(np.stack([middle - edge, middle + edge], 1), cloth, "fabric")
        parts += transformed([ribbon], wind, root)
    return parts


def _lines(rng: Generator, bridles: ArrayLike) -> list[Part]:
    """Lines from each of the bridles [N, 3] towards the flyer, where they show at all."""
    if rng.random() < 0.4:
        return []
    flyer, colour = (rng.normal(0, 0.5), -5, rng.uniform(0, 2)), paint.one_of(rng, "d8d8d8 505050")
    return unlabelled(rod(bridle, flyer, 0.004, colour) for bridle in np.asarray(bridles))
