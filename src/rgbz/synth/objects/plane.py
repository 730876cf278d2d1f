"""Aeroplanes, from airliners to biplanes. Each is built one unit long, nose at Z = 0."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, rotation, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.rotors import propeller
from rgbz.synth.objects.shapes import Y, Z, aerofoil, blob, mirrored, rod, tube, vectors


@dataclass(frozen=True)
class Design:
    """Proportions, as shares of the length. The defaults are an airliner's."""

    metres: float = 45
    radius: float = 0.052
    nose: float = 0.13  # how long the nose is
    waist: float = 0.66  # where the body starts to narrow
    wing_at: float = 0.35  # where the wing's root starts
    wing_height: float = -0.55  # in radii above the body's axis
    half_span: float = 0.48
    chord: float = 0.19
    taper: float = 0.18  # the tip's chord over the root's
    sweep: float = 0.56  # the leading edge's slope backwards
    dihedral: float = 0.11  # and upwards
    fin: float = 0.19
    tailplane: float = 0.18
    t_tail: float = 0.0  # the chance that the tailplane is on top of the fin
    engines: Literal["pods", "rear", "propellers", "nose", "inside", "none"] = "pods"
    cabin: Literal["windows", "glazed", "canopy"] = "windows"
    gear: float = 0.45  # the chance that wheels show
    military: float = 0.06  # the chance of drab paint
    biplane: bool = False


# fmt: off
_LIGHT = Design(
    metres=8, radius=0.072, nose=0.2, waist=0.38, wing_at=0.23, wing_height=1.05, half_span=0.66,
    chord=0.19, taper=0.72, sweep=0.03, dihedral=0.03, fin=0.19, tailplane=0.21,
    engines="nose", cabin="glazed", gear=0.95,
)
_WARBIRD = Design(
    metres=9, radius=0.062, nose=0.14, waist=0.42, wing_at=0.2, wing_height=-0.6, half_span=0.58,
    chord=0.25, taper=0.45, sweep=0.1, dihedral=0.1, fin=0.16, tailplane=0.2,
    engines="nose", cabin="canopy", gear=0.35, military=0.5,
)
_FIGHTER = Design(
    metres=16, radius=0.048, nose=0.36, waist=0.85, wing_at=0.42, wing_height=0, half_span=0.33,
    chord=0.36, taper=0.2, sweep=0.8, dihedral=0, fin=0.19, tailplane=0.19,
    engines="inside", cabin="canopy", gear=0.15, military=0.7,
)
_TURBOPROP = Design(
    metres=27, radius=0.055, nose=0.14, waist=0.6, wing_at=0.37, wing_height=0.8, half_span=0.56,
    chord=0.125, taper=0.48, sweep=0.07, dihedral=0.03, fin=0.2, tailplane=0.17,
    t_tail=0.5, engines="propellers", military=0.4,
)
_DESIGNS = (
    (0.40, Design()),
    (0.07, Design(metres=25, wing_at=0.42, half_span=0.44, fin=0.16, t_tail=1, engines="rear")),
    (0.04, Design(radius=0.066, wing_height=0.8, dihedral=-0.06, t_tail=0.9, military=0.9)),
    (0.06, _TURBOPROP),
    (0.05, replace(_TURBOPROP, wing_at=0.3, wing_height=0, half_span=0.66, chord=0.19, t_tail=0)),
    (0.09, _LIGHT),
    (0.04, replace(_LIGHT, wing_height=-0.7, dihedral=0.1, half_span=0.62)),
    (0.08, _WARBIRD),
    (0.04, replace(_WARBIRD, chord=0.18, taper=0.9, dihedral=0.03, gear=1, biplane=True)),
    (0.06, _FIGHTER),
    (0.03, replace(_FIGHTER, half_span=0.42, chord=0.24, taper=0.45, sweep=0.35, military=0.2)),
    (0.025, replace(_FIGHTER, wing_at=0.36, chord=0.56, taper=0.06, sweep=1.6, tailplane=0)),
    (0.015, replace(_WARBIRD, radius=0.042, half_span=1.1, chord=0.13, sweep=0.02, t_tail=1,
                    engines="none", gear=0, military=0)),
)
# fmt: on


def build(rng: Generator) -> list[Part]:
    shares, designs = zip(*_DESIGNS, strict=True)
    design = designs[rng.choice(len(designs), p=shares)]
    varied = ("metres", "radius", "nose", "half_span", "chord", "taper", "sweep", "dihedral", "fin")
    design = replace(design, **{k: getattr(design, k) * rng.uniform(0.86, 1.16) for k in varied})
    if rng.random() < design.military:
        base = accent = wing = paint.one_of(rng, "7d848c 5a6068 a4a9ae 4c5238 6b6448 2c3038 56687a")
    else:
        small = design.cabin != "windows"
        base = paint.vivid(rng) if rng.random() < (0.4 if small else 0.12) else paint.WHITE
        accent = (
            paint.vivid(rng) if rng.random() < 0.5 else paint.one_of(rng, "16265e 1c3c8c b81824")
        )
        wing = base if small else paint.one_of(rng, "b4b8be 9a9fa6 d8dadc")
    half = [
        *_wings(rng, design, wing, accent),
        *_engines(rng, design, accent if rng.random() < 0.4 else base),
        *(_gear(design) if rng.random() < design.gear else []),
    ]
    parts = [*_body(rng, design, base, accent), *_tail(rng, design, wing, accent), *mirrored(half)]
    if rng.random() < 0.1:
        parts = [replace(p, material="metal") if p.material == "gloss" else p for p in parts]
    return transformed(parts, scale=design.metres)


def _body(rng: Generator, d: Design, base: np.ndarray, accent: np.ndarray) -> list[Part]:
    front, rear = np.array([0, 0.03, 0.12, 0.28, 0.5, 0.75, 1]), np.linspace(0, 1, 7)
    jet = d.engines == "inside"
    bluntness = 1 if jet else 0.35 if d.engines == "nose" else 0.62
    thinning = (0.35 if jet else 0.84) * rear ** (1.6 if d.cabin == "windows" else 1)
    girth = np.r_[(1 - (1 - front) ** 2) ** bluntness, 1 - thinning, 0]
    along = np.r_[front * d.nose, d.waist + rear * (1 - d.waist), 1.002]
    # The nose droops, and the belly sweeps up to the tail.
    axis = d.radius * np.r_[-0.3 * (1 - front) ** 2, 0.6 * thinning, 0.6 * thinning[-1]]
    skin = _livery(rng, d, base, accent)
    parts = [tube(vectors(0, axis, -along), girth * d.radius, skin, "gloss", 16, 1.1)]
    if d.cabin == "canopy":
        at = -0.27 if jet else -0.4
        parts += [blob((0, d.radius * 0.9, at), (0.03, 0.04, 0.1), paint.GLASS, "gloss")]
    if d.engines == "nose":
        blades = propeller(rng, 0.13, int(rng.integers(2, 5)), paint.BLACK, rng.random() < 0.6)
        parts += transformed(blades, rotation(pitch=-np.pi / 2), (0, axis[0], 0.005))
        parts += [blob((0, axis[0], 0), (0.02, 0.02, 0.04), accent, "gloss")]
    return parts


def _livery(rng: Generator, d: Design, base: np.ndarray, accent: np.ndarray) -> np.ndarray:
    skin, around, along = paint.canvas(160, 64, base)
    height = 1 - np.abs(2 * around - 1)
    if rng.random() < 0.45:
        skin[height < rng.uniform(0.25, 0.46)] = accent if rng.random() < 0.6 else paint.GREY
    if rng.random() < 0.45:
        skin[np.abs(height - rng.uniform(0.42, 0.55)) < rng.uniform(0.02, 0.07)] = accent
    if rng.random() < 0.4:
        skin[along + 0.2 * height > rng.uniform(0.88, 1)] = accent
    if base is accent and rng.random() < 0.4:
        skin[paint.noise(rng, skin.shape, (9, 5)) > 0] *= 0.45
    name = slice(26, rng.integers(55, 85)) if d.cabin == "windows" else slice(90, 120)
    for side in (slice(20, 25), slice(39, 44)):
        paint.letter(rng, skin[name, side].swapaxes(0, 1), accent)
    if d.cabin == "windows":
        skin[24:128:2, [18, 45]] = paint.GLASS
        skin[(np.abs(along - d.nose * 0.45) < 0.012) & (height > 0.62)] = paint.GLASS
    elif d.cabin == "glazed":
        glazing = (np.abs(height - 0.68) < 0.12) | ((along < 0.25) & (height > 0.6))
        skin[glazing & (np.abs(along - 0.33) < 0.15) & (along % 0.125 > 0.015)] = paint.GLASS
    return paint.mottled(rng, skin, 0.08, (14, 6))


def _leading_edge(d: Design, out: np.ndarray | float) -> np.ndarray:
    """The wing's leading edge at shares `out` of the half span."""
    x = d.half_span * out
    return vectors(x, d.wing_height * d.radius + d.dihedral * x, -d.wing_at - d.sweep * x)


def _wings(rng: Generator, d: Design, base: np.ndarray, accent: np.ndarray) -> list[Part]:
    out = np.array([0, 0.35, 0.7, 0.92, 0.98, 1])
    leading, chords = _leading_edge(d, out), d.chord * (1 - (1 - d.taper) * out)
    airliner = d.engines in ("pods", "rear")
    if airliner:
        chords[1:3] *= 0.8
    rounding = chords * np.array([0, 0, 0, 0.08, 0.35, 0.8]) * rng.uniform(0.3, 1)
    leading, chords = leading - 0.4 * rounding[:, None] * Z, chords - rounding
    skin, around, span = paint.canvas(32, 32, base)
    skin[:, [4, 27]] *= 0.6
    skin[5::9, (np.abs(around[0] - 0.5) > 0.36)] *= 0.6
    if not airliner and rng.random() < 0.5:
        skin[np.abs(span - rng.uniform(0.7, 1)) < rng.uniform(0.05, 0.15)] = accent
    skin = paint.mottled(rng, skin, 0.12, (6, 5))
    parts = [aerofoil(leading, chords, skin, "gloss", 0.05 if d.engines == "inside" else 0.11)]
    if airliner:
        if rng.random() < 0.6:
            tip = leading[-1] + np.array([[0, 0, 0], [0.012, rng.uniform(0.03, 0.06), -0.035]])
            parts += [aerofoil(tip, (chords[-2], 0.01), accent, "gloss")]
        for at in (0.25, 0.45, 0.65):
            flap = _leading_edge(d, at) - Z * np.interp(at, out, chords) * 0.9 - 0.006 * Y
            parts += [blob(flap, (0.004, 0.006, 0.03), base, "gloss", sides=6)]
    if d.biplane:
        gap = np.array([0, 0.2, 0.04])
        parts += transformed(parts, offset=gap)
        for foot in (_leading_edge(d, at) - Z * z for at in (0.1, 0.7) for z in (0.03, 0.12)):
            parts += [rod(foot, foot + gap, 0.005, accent)]
    elif d.wing_height > 1:
        foot = (d.radius * 0.7, -d.radius * 0.7, -0.3)
        parts += [rod(foot, _leading_edge(d, 0.48) - 0.05 * Z, 0.006, base)]
    return parts


def _tail(rng: Generator, d: Design, base: np.ndarray, accent: np.ndarray) -> list[Part]:
    high = rng.random() < d.t_tail
    sweep, chord = min(d.sweep, 0.6) + 0.3, rng.uniform(0.15, 0.19)
    root = np.array([0, d.radius * 0.55, chord - 0.97])
    top, top_chord = root + d.fin * (Y - sweep * Z), chord * (0.6 if high else 0.38)
    emblem, around, up = paint.canvas(24, 48, accent if rng.random() < 0.85 else base)
    back = np.abs(2 * around - 1)
    marks = (np.hypot(back - 0.5, up - 0.55) < 0.22, (up + back) % 0.5 < 0.2, up > 0.8, up > 1)
    if base is not accent:
        emblem[marks[rng.integers(4)]] = paint.WHITE if rng.random() < 0.6 else paint.vivid(rng)
    edge = np.array([root, top, top + 0.004 * Y - 0.02 * Z])
    parts = [aerofoil(edge, (chord, top_chord, top_chord - 0.025), emblem, "gloss", 0.08)]
    if d.engines == "inside" and rng.random() < 0.45:
        parts = mirrored(transformed(parts, rotation(roll=-0.25), (0.04, -0.01, 0)))
    if d.tailplane:
        start = top if high else np.array([0, d.radius * 0.4, -0.86])
        edge = np.array([start, start + d.tailplane * np.array([1, d.dihedral, 0.15 - sweep])])
        parts += mirrored([aerofoil(edge, (0.115, 0.04 if sweep > 0.6 else 0.07), base, "gloss")])
    return parts


def _engines(rng: Generator, d: Design, cowl: np.ndarray) -> list[Part]:
    """Those on the +X side."""
    stations = (0.36, 0.64) if rng.random() < 0.3 else (0.33,)
    if d.engines == "inside":
        return _nacelle(np.array([d.radius, -0.012, -0.36]), 0.03, 0.6, cowl)
    if d.engines == "rear":
        return _nacelle(np.array([d.radius + 0.022, 0.025, -0.68]), 0.026, 0.13, cowl)
    parts, radius = [], rng.uniform(0.026, 0.035) - 0.006 * (len(stations) - 1)
    spinning = rng.random() < 0.7
    for mount in (_leading_edge(d, at) for at in stations):
        if d.engines == "pods":
            parts += _nacelle(mount + np.array([0, -radius - 0.008, 0.075]), radius, 0.115, cowl)
            parts += [blob(mount - 0.008 * Y, (0.005, 0.012, 0.05), paint.GREY, sides=6)]
        elif d.engines == "propellers":
            parts += [blob(mount - 0.01 * Y, (0.022, 0.028, 0.1), cowl, "gloss", 0.25)]
            blades = propeller(rng, 0.07, 4, paint.BLACK, spinning)
            parts += transformed(blades, rotation(pitch=-np.pi / 2), mount - 0.01 * Y + 0.095 * Z)
    return parts


def _nacelle(intake: np.ndarray, radius: float, length: float, cowl: np.ndarray) -> list[Part]:
    path = intake - np.array([0, 0.08, 0.35, 0.7, 1])[:, None] * length * Z
    core = path[2] - 0.15 * length * Z
    return [
        tube(path, radius * np.array([0.85, 0.97, 1, 0.88, 0.55]), cowl, "gloss", 12),
        blob(path[0] - 0.006 * Z, (radius * 0.85, radius * 0.85, 0.003), paint.BLACK),
        blob(core, (radius * 0.6, radius * 0.6, length * 0.62), paint.GREY / 4),
    ]


def _gear(d: Design) -> list[Part]:
    """That on the +X side."""
    small = d.engines == "nose"
    wheel, floor = (0.03, -d.radius - 0.09) if small else (0.014, -d.radius - 0.045)
    main = -d.wing_at - d.chord * (0.5 if small else 0.85)
    parts = []
    for x, z in ((0.12 if small else 0.075, main), (0.002, -0.11)):
        hub = (x, floor, z)
        parts += [
            rod((x * 0.5, -d.radius * 0.6, z), hub, 0.005, paint.GREY),
            blob(hub, (0.011, wheel, wheel), paint.BLACK, square=0.25, sides=8),
        ]
    return parts
