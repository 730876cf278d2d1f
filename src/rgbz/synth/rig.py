"""Rig frames: a few traced cut-outs, pasted over backdrop after backdrop."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from rgbz.synth.backdrops import GENERATED
from rgbz.synth.backgrounds import Background, Panorama, Photo
from rgbz.synth.cutouts import Cutout, fitted, trace_cutout
from rgbz.synth.geometry import rotation, transformed
from rgbz.synth.job import Job, Take
from rgbz.synth.layouts import Layout, draw_layouts, image_size, with_extras
from rgbz.synth.objects.catalogue import distractor
from rgbz.synth.paint import any_colour, blurred
from rgbz.synth.paste import Collage, Lighting
from rgbz.synth.photos import panorama_backdrop, panorama_light, photo_backdrop
from rgbz.synth.scene import Camera, Light, Render
from rgbz.synth.sensor import photograph
from rgbz.synth.weather import Weather

_TAKE, _FLOCK, _DISTRACTOR = range(3)
_CUTOUTS_A_CLASS = 4  # in one take: the birds of a larger flock repeat, mirrored and turned
_CHEAP = 0.2  # of the image's side: anything smaller is quick enough to trace for one frame
_LEAST_PIXELS = 4
_STOCK_PIXELS = 256 * 320**2  # bounds the memory that a worker's stock of distractors takes
_DALE_CAMERAS = 12
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


class _Role(NamedTuple):
    """A class's nth largest object in one `frame` of a take, or, with None, in all of them."""

    name: str
    nth: int
    frame: int | None


def rig_frames(job: Job, take: Take) -> Iterator[Render]:
    rng, settings = job.rng(_TAKE, take.group), job.settings
    lead = job.classes[take.group % len(job.classes)]
    layouts = draw_layouts(take.length, lead, job.classes, job.layouts, rng)
    if settings.plain:
        layouts = [
            Layout(aspect, tuple(o for o in objects if o.name == lead)[:1])
            for aspect, objects in layouts
        ]
    else:
        layouts = [with_extras(x, settings.extras, job.classes, job.layouts, rng) for x in layouts]
        layouts = [Layout(a) if rng.random() < settings.empty else Layout(a, o) for a, o in layouts]
    backgrounds = [_draw_background(job, rng) for _ in layouts]

    # One light must serve the whole take, so a take has at most one panorama.
    weather, bearing = Weather.draw(rng), rng.uniform(0, 2 * np.pi)
    panorama = next((b for b in backgrounds if isinstance(b, Panorama)), None)
    light = panorama_light(panorama.path, bearing) if panorama else _white_light(weather, rng)
    cast = _trace_cast(job, take, layouts, light, rng)

    for number in take.frames:
        layout, background = layouts[number], backgrounds[number]
        size = image_size(layout.aspect, settings.size)
        camera = Camera(np.zeros(3), np.array([0, 0, -1.0]), size, rng.uniform(22, 62))
        softness, tint = 0.0, np.ones(3, np.float32)
        if panorama and isinstance(background, Panorama):
            camera = replace(camera, fov=rng.uniform(60, 90))
            canvas, softness = panorama_backdrop(panorama.path, bearing, camera, rng)
        elif isinstance(background, Photo):
            canvas = photo_backdrop(background, size, rng)
            tint = (2.5 * canvas.colour[::8, ::8].mean((0, 1))).clip(0.05, 1.3) ** 0.3
        else:
            today = Weather.draw(rng, weather.sunny)
            canvas, tint = GENERATED[str(background)](camera, today, rng), today.daylight
        hidden = background == "camouflage"
        if not (hidden or settings.plain) and rng.random() < _chance_of_bokeh(layout):
            canvas.colour = blurred(canvas.colour, rng.uniform(0.002, 0.014) * settings.size)
        lighting = replace(_draw_lighting(job, tint, rng), softness=softness, camouflaged=hidden)
        collage = Collage(canvas, camera.focal, lighting, rng)
        for role, share in _roles(layout, number):
            collage.place(role.name, _fit(job, cast[role], share, size, rng), whole=settings.plain)
        collage.scale_backdrop()
        if not settings.plain:
            _add_distractors(job, collage, rng)
        ids = collage.composite()
        if settings.plain:
            canvas.depth *= ids > 0
        rgb = photograph(canvas.colour, rng, rng, noisy=settings.stand_in)
        yield Render(rgb, canvas.depth, ids, [thing.name for thing in collage.placed])


def dale_pose(number: int) -> tuple[float, float]:
    """The elevation (degrees) of one of 12 cameras in an upright ring, and the object's heading.

    The heading steps by the golden angle, so that a set of any length spreads evenly.
    """
    turn, camera = divmod(number, _DALE_CAMERAS)
    return camera * 360 / _DALE_CAMERAS, turn * _GOLDEN_ANGLE


def _draw_background(job: Job, rng: np.random.Generator) -> Background:
    among = job.backgrounds[
        rng.choice(len(job.backgrounds), p=[choice.share for choice in job.backgrounds])
    ].among
    return among[rng.integers(len(among))]


def _white_light(weather: Weather, rng: np.random.Generator) -> Light:
    """The weather's light without its colour, which each frame then takes from its own sky."""
    ground = 0.16 + 0.45 * any_colour(rng)[0].mean() + np.array([0.02, 0.02, 0]) * rng.random()
    light = weather.light(ground)
    # Photographers keep the sun behind them more often than not.
    sun = light.sun * (1, 1, np.sign(light.sun[2]) if rng.random() < 0.5 else 1)
    return Light(sun, light.sunlight / weather.daylight, light.sky / weather.daylight.mean())


def _roles(layout: Layout, frame: int) -> Iterator[tuple[_Role, float]]:
    """For each object, largest first, which of the take's cut-outs plays it, and its size."""
    seen: Counter[str] = Counter()
    for name, size in sorted(layout.objects, key=lambda wanted: -wanted.size):
        nth = seen[name] % _CUTOUTS_A_CLASS
        own = size < _CHEAP and nth == 0 and name == layout.objects[0].name
        yield _Role(name, nth, frame if own else None), size
        seen[name] += 1


def _trace_cast(
    job: Job, take: Take, layouts: Sequence[Layout], light: Light, rng: np.random.Generator
) -> dict[_Role, Cutout]:
    """Each cut-out that the layouts need, at the largest size at which any of them shows it."""
    largest: dict[_Role, float] = {}
    for frame, layout in enumerate(layouts):
        for role, size in _roles(layout, frame):
            largest[role] = max(size, largest.get(role, 0))
    # A flock is as often one kind, caught at different moments, as it is several.
    alike = rng.random() < 0.5
    flocks = {role.name for role in largest if role.nth > 1 and alike}
    cast = {}
    for role, size in largest.items():
        name = role.name
        if job.settings.poses == "dale":
            elevation, heading = dale_pose(take.group // len(job.classes) + 5 * role.nth)
            attitude = rotation(heading)
        else:
            elevation = np.degrees(job.catalogue.elevation(name, rng))
            attitude = job.catalogue.attitude(name, rng)
        if name in flocks:
            kind = job.rng(_FLOCK, take.group, job.classes.index(name))
            parts = job.catalogue.animation(name, kind)(rng.uniform(0, 10))
        else:
            parts = job.catalogue.build(name, rng)
        parts = transformed(parts, attitude)
        pixels = size * job.settings.size
        cast[role] = trace_cutout(parts, elevation, pixels, light, job.settings.samples, rng)
    return cast


def _draw_distractor(job: Job, rng: np.random.Generator) -> Cutout:
    """A new one for the stand-in, which shares nothing between frames; or else one from a stock."""
    if job.settings.stand_in:
        return _distractor.__wrapped__(job, int(rng.integers(2**32)))
    stock = min(job.settings.count // 12, _STOCK_PIXELS // job.settings.size**2) + 8
    return _distractor(job, int(rng.integers(stock)))


@cache
def _distractor(job: Job, number: int) -> Cutout:
    rng = job.rng(_DISTRACTOR, number)
    parts = transformed(distractor(rng), rotation(rng.uniform(0, 7), *rng.normal(0, 0.15, 2)))
    light = _white_light(Weather.draw(rng), rng)
    pixels = 0.35 * job.settings.size
    return trace_cutout(parts, rng.normal(0, 15), pixels, light, job.settings.samples, rng)


def _draw_lighting(job: Job, tint: np.ndarray, rng: np.random.Generator) -> Lighting:
    """Objects stay clear, unless the set imitates photos, in which they often are not."""
    if not job.layouts:
        return Lighting(tint * rng.lognormal(0.25, 0.15))
    gain = tint * rng.lognormal(0.25, 0.4)
    # Against the light, and above all at dusk, only the outline is left.
    if rng.random() < (0.4 if tint[2] < 0.7 else 0.14):
        gain *= rng.uniform(0.02, 0.25)
    return Lighting(gain, haze=0.4 * rng.random() ** 5, smear=0.08)


def _fit(
    job: Job, cutout: Cutout, share: float, size: tuple[int, ...], rng: np.random.Generator
) -> Cutout:
    """The cut-out at this share of a frame's longer side, or less if it would not fit in."""
    pixels = max(share * max(size), _LEAST_PIXELS)
    exact = job.settings.plain or job.settings.poses == "dale"
    # Labelling tools often squeeze photos into squares.
    squeezed = job.layouts and size[0] == size[1]
    stretch = rng.choice([-1, 1]) * rng.lognormal(0, 0.22 if squeezed else 0.07)
    change = () if exact else (rng.normal(0, 6), stretch)
    fit = fitted(cutout, pixels, *change)
    spill = max(np.divide(fit.box[:1:-1], size)) / (0.9 if exact else 1.02)
    return fitted(cutout, pixels / spill, *change) if spill > 1 else fit


def _add_distractors(job: Job, collage: Collage, rng: np.random.Generator) -> None:
    settings, depth = job.settings, collage.canvas.depth
    objects = list(collage.placed)

    def add(share: float, distance: float) -> None:
        cutout = _fit(job, _draw_distractor(job, rng), share, depth.shape, rng)
        collage.place(None, cutout.at_scale(distance / collage.focal))

    # If little else were as near as the main object, its depth would be its label.
    if settings.distractors and objects:
        area = sum(thing.area for thing in objects)
        near = np.count_nonzero((depth > 0) & (depth <= objects[0].distance))
        for shrink in (1, 0.8, 0.6):
            if near + sum(thing.area for thing in collage.placed[len(objects) :]) < area / 4:
                add(shrink * np.clip(2 * area**0.5 / settings.size, 0.07, 0.5), objects[0].distance)
    for _ in range(rng.poisson(settings.distractors) - len(collage.placed[len(objects) :])):
        distance = rng.choice([thing.distance for thing in objects] or [20.0])
        add(np.exp(rng.uniform(np.log(0.07), np.log(0.5))), distance * rng.lognormal(0, 0.15))


def _chance_of_bokeh(layout: Layout) -> float:
    """A lens focused on something near throws the background out of focus."""
    return 0.05 + 0.6 * max((size for _, size in layout.objects), default=0.2)
