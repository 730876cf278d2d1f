"""Birds from gull to eagle, standing or in any wingbeat. Built with wings one unit long."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, rotation, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.shapes import (
    X,
    Y,
    Z,
    aerofoil,
    blob,
    curve,
    mirrored,
    rod,
    sheet,
    tube,
    unit,
    vectors,
)


@dataclass(frozen=True)
class Species:
    """Proportions, as shares of a wing's length. The defaults are a gull's.

    Each plumage gives the hex colours of head, body, upper wing, under wing, wing tip, tail, bill.
    """

    plumages: tuple[str, ...]
    metres: float = 0.6
    girth: float = 0.1
    neck: float = 0.1
    bill: float = 0.09
    chord: float = 0.29
    pointed: float = 1.0  # 0 is a broad wing that ends in fingers
    tail: float = 0.24
    fork: float = 0.0  # how far the tail's outer feathers outreach its middle ones
    legs: float = 0.18
    hertz: float = 3.0


@dataclass(frozen=True)
class Plumage:
    head: np.ndarray
    body: np.ndarray
    upper: np.ndarray
    under: np.ndarray
    tip: np.ndarray
    tail: np.ndarray
    bill: np.ndarray


_GULLS = (
    "f0f0ee f0f0ee 9aa2ac d8dade 1c1c1e f0f0ee e0b030",
    "f0f0ee f0f0ee b4bac2 b0b4bc 2a2a2e f0f0ee c04028",
    "f0f0ee f0f0ee 3a3d44 a8acb4 1c1c1e f0f0ee e0b030",
    "30282a f0f0ee a8b0ba c4c8ce 1c1c1e f0f0ee a02820",
    "f0f0ee f0f0ee dcdee2 e8e8e8 c8cad0 f0f0ee d88838",
    "c4b8a8 b4a490 86745e a89884 3a3028 6a5c4c 302a28",
)
_BLACK = "202024 202024 1c1c22 2c2c30 18181a 1c1c20 242424"
_WHITE = "f0f0ee f0f0ee ececea e4e2de e0dedc f0f0ee e0a030"
_EAGLES = (
    "f0eee8 3a2a1e 40301f 33261c 1e1814 f0eee8 e8b828",
    "7a5a34 4a3522 55402a 4a3828 201a16 5a4834 b09838",
    "8a6c4c c8b494 6a4c30 bca888 2a221c 9a6034 504838",
)
_GEESE = ("1c1c1e 9a8c78 6a5c4a 5c544c 2a2622 24221e 1c1c1e", _WHITE, _BLACK)
_WADERS = (_WHITE, "d0d0d0 a8acb0 7c8490 6c7480 24262c 7c8490 d0a040", _WHITE[:28] + _BLACK[28:])
_SMALL = (
    "5c6470 8a909a 9096a0 c0c4c8 34363c 50545c 403838",
    "6a5038 b8a484 7a5c3c a89478 40301f 5c4630 504030",
    "283c70 c87838 30508c 908478 20242c 283c70 242424",
)
# Each with its share of all birds.
# fmt: off
_SPECIES = (
    (0.46, Species(_GULLS)),
    (0.07, Species((*_GULLS[3:5], _BLACK), metres=0.3, girth=0.08, neck=0.06, bill=0.08,
                   chord=0.24, pointed=1, tail=0.22, fork=0.8, legs=0.07, hertz=5)),
    (0.16, Species(_EAGLES, metres=1, girth=0.11, neck=0.08, bill=0.07,
                   chord=0.42, pointed=0, tail=0.34, fork=0, legs=0.16, hertz=2)),
    (0.10, Species((_BLACK,), metres=0.45, girth=0.115, neck=0.08, bill=0.11,
                   chord=0.42, pointed=0.25, tail=0.4, fork=-0.1, legs=0.2, hertz=4)),
    (0.08, Species(_GEESE, metres=0.8, girth=0.125, neck=0.42, bill=0.09,
                   chord=0.34, pointed=0.75, tail=0.18, fork=0, legs=0.18, hertz=3.5)),
    (0.05, Species(_WADERS, metres=0.85, girth=0.09, neck=0.34, bill=0.19,
                   chord=0.38, pointed=0.2, tail=0.16, fork=0, legs=0.55, hertz=2.2)),
    (0.08, Species((*_SMALL, _BLACK), metres=0.25, girth=0.16, neck=0.07, bill=0.07,
                   chord=0.48, pointed=0.65, tail=0.45, fork=0, legs=0.17, hertz=6)),
)
# fmt: on


def build(rng: Generator) -> list[Part]:
    return _standing(rng) if rng.random() < 0.09 else flying(rng, 0)


def flying(rng: Generator, seconds: float) -> list[Part]:
    """The bird that `rng` gives, so long into its flight, with its body at the origin."""
    bird, plumage = _individual(rng)
    phase = 2 * np.pi * (rng.random() + bird.hertz * seconds)
    effort = rng.uniform(0, 0.3) if rng.random() < 0.35 else rng.uniform(0.6, 1.1)
    head = np.array([0, rng.uniform(-0.02, 0.06), 0.2 + bird.neck])
    parts = _body(rng, bird, plumage, head, 0, rng.uniform(0.15, 0.7))
    half = _wing(rng, bird, plumage, phase, effort)
    dangle = rng.uniform(0.5, 1.3) if rng.random() < 0.15 else 0.05
    hip = np.array([0.03, -0.55 * bird.girth, -0.14])
    half += _leg(hip, hip - bird.legs * (np.sin(dangle) * Y + np.cos(dangle) * Z), -Z, plumage)
    return transformed(parts + mirrored(half), scale=bird.metres)


def _standing(rng: Generator) -> list[Part]:
    bird, plumage = _individual(rng)
    bird, lean = replace(bird, girth=min(bird.girth * 1.2, 0.16)), rng.uniform(0.15, 0.75)
    head = np.array([0, 0.09, 0.19]) + bird.neck * np.array([0, 0.85, 0.4])
    parts = _body(rng, bird, plumage, head, lean, 0.08)
    along = np.linspace(0, 1, 8)
    path = vectors(bird.girth * (0.62 - 0.5 * along**2), 0.025 + 0.02 * along, 0.15 - 0.66 * along)
    girth = bird.girth * np.array([0, 0.42, 0.52, 0.52, 0.44, 0.3, 0.16, 0])
    folded = tube(path, girth, _feathers(rng, replace(plumage, under=plumage.upper)), tall=1.5)
    parts = transformed(parts + mirrored([folded]), rotation(pitch=lean))
    hip = np.array([0.04, -0.7 * bird.girth, -0.04])
    parts += mirrored(_leg(hip, hip - (bird.legs + 0.04) * Y, Z, plumage))
    return transformed(parts, scale=bird.metres)


def _individual(rng: Generator) -> tuple[Species, Plumage]:
    shares, species = zip(*_SPECIES, strict=True)
    bird = species[rng.choice(len(species), p=shares)]
    varied = ("metres", "girth", "neck", "bill", "chord", "tail")
    bird = replace(bird, **{key: getattr(bird, key) * rng.uniform(0.85, 1.18) for key in varied})
    codes, tint = rng.choice(bird.plumages).split(), rng.uniform(0.75, 1)
    return bird, Plumage(*(paint.colour(code) * tint for code in codes))


def _body(
    rng: Generator, bird: Species, plumage: Plumage, head: np.ndarray, lean: float, fan: float
) -> list[Part]:
    """Trunk, neck, head, bill and tail. The bill is level once the trunk leans up by `lean`."""
    skull = 0.012 + 0.4 * bird.girth
    gaze = rotation(rng.normal(0, 0.2), -lean - rng.uniform(0, 0.35)) @ Z
    trunk = vectors(0, np.array([0, -1, -2, -2.5, -2, -1]) / 100, np.linspace(-0.34, 0.11, 6))
    neck = curve([trunk[-1], 0.17 * Z, head - 0.05 * gaze, head], 6)[1:]
    face = head + skull * np.array([0.7, 1.3])[:, None] * gaze
    throat = skull * (0.65 if bird.neck > 0.25 else 1.05)
    girths = np.r_[
        bird.girth * np.array([0.22, 0.52, 0.82, 1, 1, 0.88]),
        np.interp(range(5), [0, 1.5, 3, 4], [bird.girth * 0.7, throat * 1.1, throat, skull]),
        skull * np.array([0.8, 0.36]),
    ]
    skin, around, along = paint.canvas(32, 16, plumage.body)
    skin[(np.abs(around - 0.5) < 0.16) & (np.abs(along - 0.42) < 0.2)] = plumage.upper
    skin[along > (0.68 if bird.neck > 0.25 else 0.8)] = plumage.head
    skin = paint.mottled(rng, skin, rng.uniform(0.05, 0.3), (14, 12))
    bill = (
        face[1] + np.array([-0.1, 0.65, 1])[:, None] * bird.bill * gaze - np.outer((0, 0, 0.012), Y)
    )
    eyes = [head + skull * (0.55 * gaze + 0.3 * Y + side * X) for side in (-0.72, 0.72)]

    spread = np.linspace(-1, 1, 9)
    reach = bird.tail * (1 + bird.fork * (spread**2 - 0.4)) * np.array([0, 0.5, 1])[:, None]
    x, z = 0.045 * spread + reach * np.sin(fan * spread), -0.25 - reach * np.cos(fan * spread)
    tail = vectors(x, 0.01 - 0.02 * spread**2 - rng.uniform(-0.1, 0.3) * reach, z)
    return [
        tube(np.concatenate([trunk, neck, face]), girths, skin, sides=12),
        tube(bill, skull * np.array([0.36, 0.24, 0]), plumage.bill, sides=6),
        sheet(tail, plumage.tail, "fabric"),
        *(blob(eye, 0.008, paint.BLACK, sides=6) for eye in eyes),
    ]


def _wing(
    rng: Generator, bird: Species, plumage: Plumage, phase: float, effort: float
) -> list[Part]:
    """The +X wing. The hand lags behind the arm, and folds back on the upstroke."""
    out = np.linspace(0, 1, 25)
    hand = 1 / (1 + np.exp(-(out - 0.42) * 22))
    arm_lift = rng.uniform(0.08, 0.35) + 0.85 * effort * np.sin(phase)
    hand_lift = rng.uniform(-0.3, 0.15) + 1.05 * effort * np.sin(phase - 0.6)
    fold = rng.uniform(0, 0.3) + 0.45 * effort * max(np.cos(phase), 0)
    lift = arm_lift + (hand_lift - arm_lift) * hand
    sweep = (fold + 0.3 * bird.pointed) * (1.6 * hand - 0.6) + 0.45 * out**4
    steps = vectors(np.cos(lift) * np.cos(sweep), np.sin(lift) * np.cos(sweep), -np.sin(sweep))
    leading = np.array([0.01, 0.3 * bird.girth, 0.11]) + steps.cumsum(0) / len(out)

    stations = [0, 0.2, 0.45, 0.65, 0.82, 0.94, 1]
    sharp = np.interp(out, stations, [0.95, 1, 1, 0.82, 0.53, 0.24, 0.03])
    broad = np.interp(out, stations, [0.82, 1, 1, 0.92, 0.72, 0.35, 0.05])
    chords = bird.chord * (bird.pointed * sharp + (1 - bird.pointed) * broad)
    chords[1::2] *= rng.uniform(0.93, 1)
    feathers = _feathers(rng, plumage)
    parts = [aerofoil(leading, chords, feathers, "matte", 0.16 - 0.12 * out, 0.08)]
    if bird.pointed < 0.7:
        length = (0.34 - 0.1 * bird.pointed) * np.array([0, 0.5, 0.85, 1])[:, None, None]
        width = np.array([0.03, 0.026, 0.016, 0.004])[:, None, None] * [[-1], [1]]
        for finger in np.linspace(0, 1, 6):
            way = unit(steps[18] + (0.2 - 1.1 * finger) * Z)
            root = leading[19 - round(2 * finger)] - (0.03 + 0.62 * finger * chords[18]) * Z
            points = root + length * way + width * unit(Z - way * way[2]) + 0.4 * length**2 * Y
            parts += [sheet(points, plumage.tip)]
    return parts


def _feathers(rng: Generator, plumage: Plumage) -> np.ndarray:
    """A wing's texture, laid out for `aerofoil`."""
    skin, around, out = paint.canvas(48, 32, plumage.upper)
    skin[:, 16:] = plumage.under
    back = np.abs(2 * around - 1)
    flight = back > 0.55 - 0.6 * np.maximum(out - 0.45, 0)
    skin[flight] *= rng.uniform(0.55, 1.05)
    skin[flight & (np.arange(48)[:, None] % 3 == 0)] *= rng.uniform(0.55, 0.9)
    if rng.random() < 0.5:
        skin[back > 0.88] = plumage.body if rng.random() < 0.6 else plumage.tip
    tip = np.clip((out - 0.1 * back - rng.uniform(0.62, 0.8)) * 12, 0, 1)[..., None]
    return paint.mottled(rng, skin + (plumage.tip - skin) * tip, rng.uniform(0.08, 0.35), (20, 14))


def _leg(hip: np.ndarray, foot: np.ndarray, toes: np.ndarray, plumage: Plumage) -> list[Part]:
    horn = plumage.bill * 0.6
    return [
        rod(hip, foot, (0.014, 0.007), horn),
        *(rod(foot, foot + 0.06 * toes + x * X, 0.006, horn) for x in (-0.02, 0.02)),
    ]
