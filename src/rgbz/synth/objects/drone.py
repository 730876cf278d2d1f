"""Multirotor drones. Each is built with its motors about one unit from the middle."""

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, rotation, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.rotors import propeller
from rgbz.synth.objects.shapes import (
    X,
    Y,
    Z,
    blob,
    box,
    curve,
    mirrored,
    rod,
    tube,
    unit,
    vectors,
)

_DARK = "1c1c1e 1c1c1e 28292c 3a3c40"


def build(rng: Generator) -> list[Part]:
    frames = (_moulded, _folding, _lifter, _toy, _racer)
    frame = frames[rng.choice(len(frames), p=(0.3, 0.2, 0.28, 0.14, 0.08))]
    metres = rng.uniform(0.35, 0.7) if frame is _lifter else rng.uniform(0.12, 0.22)
    return transformed(frame(rng), scale=metres)


def _moulded(rng: Generator) -> list[Part]:
    """A camera drone whose shell flows into its arms, on two hooped skids."""
    shell = paint.one_of(rng, "f0f0ee" if rng.random() < 0.8 else _DARK + " d8b020 b82020")
    motors, stripe = _circle(4, rng.uniform(0.04, 0.14)), paint.one_of(rng, "c01820 c8a050 2050b0")
    belly = rng.uniform(0.17, 0.24)
    parts = [blob((0, -0.03, 0), (0.3, belly, rng.uniform(0.34, 0.44)), shell, "gloss", 0.25, 14)]
    girth = np.array([0.24, 0.19, 0.125, 0.095, 0.085, 0.1, 0]) * rng.uniform(0.9, 1.15)
    for motor in motors:
        path = np.array([0.05, 0.3, 0.5, 0.7, 0.88, 1.03, 1.12])[:, None] * motor
        parts += [tube(path, girth, shell, "gloss", 10, 0.75)]
        parts += [blob(motor - 0.05 * Y, (0.09, 0.08, 0.09), shell, "gloss", 0.25)]
        if stripe[0] > 0.3 and motor[2] > 0:
            parts += [tube([0.62 * motor, 0.72 * motor], girth[3] * 1.15, stripe, tall=0.8)]
    parts += _hoops(rng, shell, rng.uniform(0.028, 0.042))
    if rng.random() < 0.85:
        parts += _gimbal(
            rng, np.array([0, -belly, 0.08]), 0.12, rng.choice([shell, paint.GREY / 3])
        )
    parts += _rotors(rng, motors, 0.62, shell if rng.random() < 0.7 else paint.BLACK, paint.GREY)
    return parts + (_guards(rng, motors, 0.66, shell) if rng.random() < 0.12 else [])


def _folding(rng: Generator) -> list[Part]:
    """A slim, boxy body with a camera in its nose, and stubby feet under the front motors."""
    shell = paint.one_of(rng, "4a4d52 606368 35373a 8a8c8e c8cacc 28292c")
    width, depth = rng.uniform(0.19, 0.26), rng.uniform(0.14, 0.19)
    front, rear = np.array([0.85, 0.06, 0.55]), np.array([0.72, -0.1, -0.68])
    half = [
        tube([front * (0.14, 0.5, 0.4), front], (0.085, 0.055), shell, tall=0.8, square=0.5),
        tube([rear * (0.17, 1, 0.37), rear], (0.08, 0.055), shell, tall=0.8, square=0.5),
        rod(front, front - rng.uniform(0.22, 0.36) * Y, (0.055, 0.028), shell),
        blob((width * 0.55, 0.05, 0.53), 0.035, paint.GLASS, "gloss", sides=6),
        blob(rear - 0.03 * Y, 0.07, shell, sides=8),
    ]
    return [
        blob((0, -0.04, -0.08), (width, depth, 0.48), shell, square=0.5, sides=12),
        blob((0, 0.06, 0.1), (width * 0.95, 0.09, 0.47), shell * 1.1, "gloss", 0.5, 12),
        *mirrored(half),
        *_gimbal(rng, np.array([0, 0.04, 0.46]), rng.uniform(0.08, 0.12), shell / 2),
        *_rotors(rng, np.array([front, rear, front * (-1, 1, 1), rear * (-1, 1, 1)]), 0.56),
    ]


def _lifter(rng: Generator) -> list[Part]:
    """Four to eight tubes around a stack of plates, with a load between tall legs."""
    arms, carbon = rng.choice([4, 4, 6, 6, 8]), paint.one_of(rng, _DARK)
    trim = paint.one_of(rng, "c01820 c01820 ececea ececea e07818 2050b0 1c1c1e 1c1c1e 1c1c1e")
    motors, hub = _circle(arms, rng.uniform(0, 0.2)), rng.uniform(0.2, 0.32)
    cover, gauge = rng.choice([carbon, trim]), rng.uniform(0.025, 0.045)
    parts = [
        blob((0, -0.02, 0), (hub, 0.06, hub * 1.1), carbon, square=0.5),
        blob((0, 0.06, 0), (hub * 0.8, rng.uniform(0.06, 0.17), hub), cover, "gloss", 0.25),
        *_electronics(rng, hub, -0.22, 0.12),
    ]
    painted = rng.random() < 0.35
    for motor in motors:
        parts += [rod(0.1 * motor, motor, gauge, trim if painted and motor[2] > 0 else carbon)]
        parts += [blob(motor, (0.065, 0.045, 0.065), rng.choice([carbon, trim]), sides=6)]
    if rng.random() < 0.6:
        mast = np.array([0.08, rng.uniform(0.28, 0.45), -0.1])
        parts += [rod(mast * (1, 0, 1), mast, 0.012, carbon), blob(mast, (0.07, 0.02, 0.07), cover)]
    drop, stance = rng.uniform(0.5, 0.95), rng.uniform(0.32, 0.55)
    hip, foot = np.array([hub * 0.6, -0.05, 0]), np.array([stance, -drop, 0])
    spread = rng.choice([0, 0.2, 0.4])
    legs = [rod(hip + z * Z / 2, foot + z * Z, 0.024, carbon) for z in {-spread, spread}]
    if spread < 0.4:
        legs += [rod(foot - 0.45 * Z, foot + 0.45 * Z, 0.024, carbon)]
    parts += mirrored(legs)
    if rng.random() < 0.8:
        parts += _gimbal(rng, np.array([0, -0.18, 0.06]), drop * rng.uniform(0.14, 0.2), carbon)
    else:
        parts += [blob((0, -drop / 2, 0), (0.22, drop / 3.5, 0.24), paint.WHITE, "gloss", 0.5)]
    return parts + _rotors(rng, motors, min(0.55, 0.95 * np.sin(np.pi / arms)))


def _toy(rng: Generator) -> list[Part]:
    """A light plastic shell whose rotors have guards."""
    shell = paint.one_of(rng, _DARK + " f0f0ee f0f0ee f0f0ee")
    trim, motors = paint.vivid(rng) if rng.random() < 0.5 else shell, _circle(4, 0.04)
    parts = [
        blob((0, 0, 0), (0.26, 0.15, rng.uniform(0.36, 0.55)), shell, "gloss", 0.25, 12),
        blob((0, 0.08, 0.08), (0.16, 0.11, 0.28), trim, "gloss"),
    ]
    for motor in motors:
        parts += [tube([0.1 * motor, 0.5 * motor, motor], (0.14, 0.07, 0.055), shell, "gloss")]
        parts += [blob(motor - 0.07 * Y, (0.08, 0.16, 0.08), shell, "gloss", 0.25, 8)]
    if rng.random() < 0.65:
        parts += _hoops(rng, shell, 0.025) + _gimbal(rng, -0.1 * Y, 0.09, shell)
    return parts + _rotors(rng, motors, 0.52, trim, shell) + _guards(rng, motors, 0.6, shell)


def _racer(rng: Generator) -> list[Part]:
    """A bare carbon cross with a battery strapped on."""
    motors, carbon = _circle(4, 0), paint.one_of(rng, _DARK)
    arm = carbon if rng.random() < 0.6 else paint.vivid(rng)
    return [
        *(tube([0.05 * m, 1.1 * m], 0.085, arm, tall=0.35, square=0.5) for m in motors),
        *(rod(m, m - 0.2 * Y, (0.04, 0.02), arm) for m in motors),
        *(box((0, y, 0), (0.38, 0.03, 1.05), carbon) for y in (0, 0.22)),
        box((0, 0.33, -0.08), (0.26, 0.2, 0.6), paint.vivid(rng) / 2, "gloss"),
        rod((0, 0.2, -0.5), (0, 0.6, -0.7), 0.02, carbon),
        *_electronics(rng, 0.25, 0.05, 0.2),
        *_gimbal(rng, np.array([0, 0.35, 0.45]), 0.11, carbon),
        *_rotors(rng, motors, 0.55, paint.vivid(rng)),
    ]


def _circle(count: int, height: float) -> np.ndarray:
    angle = 2 * np.pi * (np.arange(count) + 0.5) / count
    return vectors(np.sin(angle), height, np.cos(angle))


def _rotors(
    rng: Generator,
    motors: np.ndarray,
    radius: float,
    blade: np.ndarray = paint.BLACK,
    can: np.ndarray = paint.BLACK,
) -> list[Part]:
    spinning, blades = rng.random() < 0.5, 2 if rng.random() < 0.88 else 3
    radius *= rng.uniform(0.82, 1)
    motor = [
        blob(0.08 * Y, (0.062, 0.06, 0.062), can, "metal", 0.5, 8),
        blob(0.16 * Y, (0.035, 0.04, 0.035), blade, sides=6),
    ]
    parts = []
    for at in motors:
        parts += transformed(motor, offset=at)
        parts += transformed(propeller(rng, radius, blades, blade, spinning), offset=at + 0.15 * Y)
        if spinning:
            # The roots of the blades move too slowly to smear.
            roots = propeller(rng, radius * 0.45, blades, blade, False)
            parts += transformed(roots, offset=at + 0.15 * Y)
    return parts


def _guards(rng: Generator, motors: np.ndarray, radius: float, colour: np.ndarray) -> list[Part]:
    angle = rng.choice([1.1, 1.6, np.pi]) * np.linspace(-1, 1, 17)
    hoop = vectors(radius * np.sin(angle), 0.14, radius * np.cos(angle))
    guard = [tube(hoop, rng.uniform(0.016, 0.03), colour, sides=5)]
    guard += [
        tube(curve([0 * Y, end * (1, -0.2, 1), end], 4), 0.016, colour, sides=4)
        for end in hoop[2::6]
    ]
    turned = (transformed(guard, rotation(np.arctan2(at[0], at[2])), at) for at in motors)
    return [part for parts in turned for part in parts]


def _hoops(rng: Generator, colour: np.ndarray, gauge: float) -> list[Part]:
    drop, stance = rng.uniform(0.58, 0.82), rng.uniform(0.34, 0.46)
    leg = curve([(0.18, -0.1, 0.2), (stance, -0.25, 0.26), (stance, -drop + 0.05, 0.32)], 5)
    leg = np.concatenate([leg, [(stance, -drop, 0.26)]])
    return mirrored([tube(np.concatenate([leg, leg[::-1] * (1, 1, -1)]), gauge, colour, sides=6)])


def _gimbal(rng: Generator, mount: np.ndarray, size: float, colour: np.ndarray) -> list[Part]:
    """A camera of half-width `size`, hung in a yoke below `mount`."""
    camera, gaze = mount - 2 * size * Y, unit(Z - rng.uniform(0, 0.7) * Y)
    yoke = [mount, mount + size * (1.2 * X - 0.7 * Y), camera + 1.2 * size * X, camera]
    return [
        blob(
            mount - 0.3 * size * Y, size * np.array([0.9, 0.45, 0.9]), colour, square=0.5, sides=8
        ),
        tube(yoke, size * 0.28, colour, sides=5),
        blob(camera, size * np.array([1, 0.8, 0.8]), colour, square=0.5, sides=8),
        tube([camera, camera + 1.4 * size * gaze], size * 0.6, paint.BLACK),
        blob(camera + 1.1 * size * gaze, size * 0.55, paint.GLASS, "gloss", sides=8),
    ]


def _electronics(rng: Generator, reach: float, low: float, high: float) -> list[Part]:
    """Boards, batteries and wires, strewn between two heights."""
    parts = []
    for _ in range(rng.integers(3, 8)):
        at, bend, end = rng.uniform((-reach, low, -reach), (reach, high, reach), (3, 3)) * 0.8
        colour = paint.one_of(rng, _DARK + " 8c8f93 b02020 204890 c8a020")
        parts += [box(at, rng.uniform(0.07, 0.24, 3), colour)]
        parts += [tube(curve([at, 2.2 * bend, end], 5), 0.009, colour, sides=4)]
    return parts
