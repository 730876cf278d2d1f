"""Things of no class, in metres and standing on Y = 0: scenery, and distractors for a detector."""

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, rotation, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.shapes import Y, blob, box, curve, mirrored, rod, sheet, tube, vectors

_GREENS = "3c5a28 4a6a2c 2e4a26 5c7034 6c7030"
_WOOD = "4a3a2c 5c4c3c 38302a"


def leaves(rng: Generator, centres: np.ndarray, size: float, colour: np.ndarray) -> Part:
    """A triangle about `size` across, in its own shade, at each of the centres [N, 3]."""
    corners = centres[:, None] + rng.normal(0, size / 2, (len(centres), 3, 3))
    shades = np.minimum(colour * rng.uniform(0.55, 1.6, (len(centres), 1)), 0.9).repeat(3, 0)
    faces = np.arange(3 * len(centres), dtype=np.uint32).reshape(-1, 3)
    return Part(corners.reshape(-1, 3).astype(np.float32), faces, shades.astype(np.float32))


def tree(rng: Generator) -> list[Part]:
    """A conifer or a broadleaf."""
    height, green = rng.uniform(7, 15), paint.one_of(rng, _GREENS)
    if rng.random() < 0.3:
        up, angle = rng.random(260) ** 1.5, rng.uniform(0, 2 * np.pi, 260)
        reach = 0.22 * (1 - up) * rng.uniform(0.4, 1, 260)
        crown, green = (
            vectors(reach * np.sin(angle), 0.18 + 0.8 * up, reach * np.cos(angle)),
            green * 0.6,
        )
    else:
        boughs = rng.normal((0, 0.62, 0), (0.13, 0.12, 0.13), (10, 1, 3))
        crown = (boughs + rng.normal(0, 0.06, (10, 32, 3))).reshape(-1, 3)
    trunk = rod((0, -1, 0), (0, 0.75 * height, 0), (0.03 * height, 0.05), paint.one_of(rng, _WOOD))
    return [trunk, leaves(rng, crown * height, 0.075 * height, green)]


def house(rng: Generator, walls: str = "e4e0d4 d8c8a8 a86448 b8bcc0 c8b090") -> list[Part]:
    """A gabled building whose walls have one of the hex colours."""
    x, z, storeys = rng.uniform(3.5, 5), rng.uniform(4.5, 7.5), rng.integers(1, 3)
    eaves, wall = 2.9 * storeys, paint.one_of(rng, walls)
    ridge = eaves + x * rng.uniform(0.45, 0.9)
    slope = [[(0, ridge, end), (x + 0.4, eaves - 0.2, end)] for end in (-z - 0.4, z + 0.4)]
    half = [sheet(slope, paint.one_of(rng, "8a4430 4a4a50 6a5444 34363c"), smooth=False)]
    for end in (-z, z):
        gable = vectors((0, x), [(ridge, eaves + 0.01), (eaves, eaves)], end)
        half += [sheet(gable, wall, smooth=False)]
    for sill in 1 + 2.9 * np.arange(storeys):
        y, across = sill + np.array([[0], [1.2]]), np.array([-0.55, 0.55])
        panes = [vectors(x / 2 + across, y, end) for end in (-z - 0.03, z + 0.03)]
        panes += [vectors(x + 0.03, y, at * z + across) for at in (-0.6, 0, 0.6)]
        half += [sheet(pane, paint.GLASS, "gloss", smooth=False) for pane in panes]
    body = box((0, eaves / 2 - 0.5, 0), (2 * x, eaves + 1, 2 * z), wall)
    return [body, box((1, ridge, z / 2), (0.7, 1.8, 0.7), wall * 0.6), *mirrored(half)]


def silo(rng: Generator) -> list[Part]:
    radius, height = rng.uniform(2, 3.5), rng.uniform(9, 18)
    path = vectors(
        0, np.array([-1, height - 0.1, height, height + radius / 2, height + radius * 0.7]), 0
    )
    steel = paint.one_of(rng, "b8bcc0 c8c0b0 38507c")
    return [tube(path, radius * np.array([1, 1, 1, 0.6, 0]), steel, sides=12)]


def car(rng: Generator) -> list[Part]:
    colour = paint.one_of(rng, "ececea 1c1c1e 8c8f93 a02020 203c78")
    wheels = [blob((0.8, 0.32, z), (0.12, 0.32, 0.32), paint.BLACK, sides=8) for z in (-1.3, 1.3)]
    return [
        blob((0, 0.62, 0), (0.9, 0.38, 2.15), colour, "gloss", 0.5, 8),
        blob((0, 1.05, -0.2), (0.78, 0.38, 1.2), paint.GLASS, "gloss", 0.5, 8),
        box((0, 1.42, -0.2), (1.2, 0.05, 1.5), colour, "gloss"),
        *mirrored(wheels),
    ]


def boat(rng: Generator) -> list[Part]:
    """A yacht or a motor boat."""
    keel = vectors(0, np.array([0.2, 0.2, 0.2, 0.4, 0.9]), np.array([-4.05, -4, 0, 3, 5]))
    hull = paint.one_of(rng, "ececea ececea 16265e 902020")
    parts = [
        tube(keel, (0, 1.2, 1.5, 1, 0), hull, "gloss", tall=0.6, square=0.5),
        box((0, 1.4, -0.5), (1.8, 1, 3), paint.WHITE),
        box((0, 1.55, -0.4), (1.85, 0.35, 2.9), paint.GLASS, "gloss"),
    ]
    if rng.random() < 0.6:
        top = (0, rng.uniform(10, 13), 1)
        parts += [rod((0, 1, 1), top, 0.08, paint.GREY)]
        for z in (-3.5, 4.8):
            sail = [[top, (0, top[1], 1 + z / 100)], [(0, 2.2, 1), (0.8, 2.2, z)]]
            parts += [sheet(np.array(sail), paint.WHITE, "fabric")]
    return transformed(parts, scale=rng.uniform(0.8, 1.6))


def buoy(rng: Generator) -> list[Part]:
    colour = paint.one_of(rng, "c02820 208040 e0b820")
    return [
        blob((0, 0.1, 0), (1, 0.5, 1), colour, square=0.5),
        rod(0 * Y, 3 * Y, (0.6, 0.1), colour),
    ]


def pole(rng: Generator) -> list[Part]:
    """A street lamp, a road sign or a telegraph pole."""
    top, kind = rng.uniform(5, 9) * Y, rng.integers(3)
    colour = paint.one_of(rng, _WOOD + " 8c8f93 8c8f93")
    if kind == 0:
        arm = curve([top, top + Y, top + np.array([0, 0.9, 1.6])], 5)
        head = [tube(arm, 0.06, colour, sides=5), blob(arm[-1], (0.2, 0.1, 0.45), paint.GREY)]
    elif kind == 1:
        top = top / 2
        head = [box(top, (rng.uniform(0.6, 1.8), rng.uniform(0.5, 1), 0.2), paint.vivid(rng))]
    else:
        head = [box(top - drop * Y, (2, 0.12, 0.12), colour) for drop in (0.3, 1)]
    return [rod(-Y, top, (0.12, 0.07), colour), *head]


def turbine(rng: Generator) -> list[Part]:
    hub = np.array([0, rng.uniform(30, 50), 2])
    blade = tube(vectors(np.array([0, 4, 22]), 0, 0), (0.4, 1, 0.1), paint.WHITE, sides=6)
    parts = [rod(-Y, hub[1] * Y, (1.4, 0.7), paint.WHITE), blob(hub[1] * Y, (1, 1, 3), paint.WHITE)]
    for turn in rng.uniform(0, 2) + np.arange(3) * 2 * np.pi / 3:
        parts += transformed([blade], rotation(roll=turn), hub)
    return parts


def person(rng: Generator) -> list[Part]:
    skin, shirt = paint.one_of(rng, "e0b090 b88058 6c4830"), paint.vivid(rng)
    trousers = paint.one_of(rng, "203050 1c1c1e 8a7c60")
    parts = [
        blob((0, 1.18, 0), (0.21, 0.33, 0.13), shirt, square=0.5),
        blob((0, 1.63, 0), (0.09, 0.12, 0.1), skin),
        blob((0, 1.68, -0.02), 0.1, paint.one_of(rng, _WOOD)),
    ]
    for side in (-1, 1):
        shoulder, swing = np.array([0.22 * side, 1.42, 0]), rng.uniform(0.1, 1.6) ** 2
        hand = shoulder + 0.62 * np.array([side * np.sin(swing) / 2, -np.cos(swing), np.sin(swing)])
        foot = (0.14 * side, 0, rng.normal(0, 0.15))
        parts += [rod(shoulder, hand, (0.055, 0.035), skin)]
        parts += [rod((0.1 * side, 0.95, 0), foot, (0.1, 0.055), trousers)]
    return parts


def branch(rng: Generator) -> list[Part]:
    """A forked branch, bare or in leaf."""
    bark, limb = (
        paint.one_of(rng, _WOOD),
        curve(rng.normal(0, 0.3, (3, 3)) + np.outer((0, 1, 2), Y)),
    )
    tips = limb[2:] + rng.normal((0, 0.3, 0), 0.35, (6, 3))
    parts = [tube(limb, np.linspace(0.05, 0.01, 8), bark, sides=5)]
    parts += [
        rod(fork, tip, (0.018, 0.006), bark) for fork, tip in zip(limb[2:], tips, strict=True)
    ]
    if rng.random() < 0.7:
        sprays = (tips[:, None] + rng.normal(0, 0.14, (6, 30, 3))).reshape(-1, 3)
        parts += [leaves(rng, sprays, 0.1, paint.one_of(rng, _GREENS))]
    return parts


def junk(rng: Generator) -> list[Part]:
    """A few solids stuck together, in the paints that the classes wear, so that paint is no cue."""
    parts = []
    for _ in range(rng.integers(1, 4)):
        coats = (paint.cloth(rng, 32), paint.vivid(rng), paint.WHITE, paint.BLACK, paint.GREY)
        solid = (blob, box)[rng.integers(2)]
        lump = solid(rng.normal(0, 0.2, 3), rng.uniform(0.2, 0.6, 3), coats[rng.integers(5)])
        parts += transformed([lump], rotation(*rng.uniform(0, 2 * np.pi, 3)))
    return parts
