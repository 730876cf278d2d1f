"""Stills and sequences of things that fly through a world. Light and haze are added later."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rgbz.synth.geometry import Part, centred, rotation
from rgbz.synth.objects import props
from rgbz.synth.objects.catalogue import Catalogue
from rgbz.synth.objects.shapes import Y, Z, merged
from rgbz.synth.scene import Camera
from rgbz.synth.worlds import scenery
from rgbz.synth.worlds.flights import Airspace, Flight

_BUILDERS = {"sea": scenery.sea, "farm": scenery.farm, "neighbourhood": scenery.neighbourhood}
WORLDS = tuple(_BUILDERS)
FRAMES_A_SECOND = 30
# The most that the camera pans to either side in one sequence, in radians.
_PAN = 0.08


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    """One moment, in metres, with Y up and the ground at Y = 0.

    Attributes:
        scenery: the same list in every frame of a sequence.
        objects: each labelled object's class and parts, in the same order in every frame.
        distractors: the parts of things that fly but have no class.
        eye, target: [3], where the camera is and what it looks at.
        fov: degrees across the image's width.
    """

    scenery: list[Part]
    objects: list[tuple[str, list[Part]]]
    distractors: list[Part]
    eye: np.ndarray
    target: np.ndarray
    fov: float


def sequence(
    world: str,
    catalogue: Catalogue,
    classes: Sequence[str],
    rng: Generator,
    frames: int = 1,
    aspect: float = 1.0,
) -> Iterator[Moment]:
    """Two to five objects of the classes, flying through one of WORLDS before a panning camera.

    `aspect` is the image's width over its height.
    """
    times = (np.arange(frames) - (frames - 1) / 2) / FRAMES_A_SECOND
    camera_at = _camera(rng, aspect, times[-1])
    middle = camera_at(0)
    view = scenery.View(middle.eye[1], np.radians(middle.fov) * 0.6 + _PAN)
    checked = np.linspace(times[0], times[-1], min(frames, 9))
    airspace = Airspace(_BUILDERS[world](rng, view), checked, [camera_at(t) for t in checked])

    names = [classes[i] for i in rng.integers(len(classes), size=rng.integers(2, 6))]
    flights: list[Flight] = []
    for name in names:
        shape, tilt = catalogue.animation(name, rng), catalogue.tilt(name, rng)
        flights.append(airspace.plan(rng, shape, tilt, catalogue.families[name].speed, flights))
    for _ in range(rng.choice([0, 0, 1, 2])):
        flights.append(airspace.plan(rng, _debris(rng), tuple(rng.uniform(-2, 2, 2)), 1, flights))

    for seconds in times:
        camera, posed = camera_at(seconds), [flight.parts(seconds) for flight in flights]
        objects = list(zip(names, posed, strict=False))
        distractors = [part for parts in posed[len(names) :] for part in parts]
        yield Moment(
            airspace.scenery.parts, objects, distractors, camera.eye, camera.target, camera.fov
        )


def _camera(rng: Generator, aspect: float, last: float) -> Callable[[float], Camera]:
    """Seconds, up to `last` either way -> a camera that is held by hand, or else flown."""
    aloft = rng.random() < 0.4
    eye = Y * (rng.uniform(12, 70) if aloft else rng.uniform(1.6, 4))
    # Half the image's width and height, one unit from the eye.
    across, down = np.tan(np.radians(rng.uniform(17, 33))) * np.array([aspect, 1]) / max(aspect, 1)
    sky = rng.uniform(0.2, 0.65) if aloft else rng.uniform(0.55, 0.92)
    pitch, fov = np.arctan((2 * sky - 1) * down), float(np.degrees(2 * np.arctan(across)))
    pan = rng.uniform(-1, 1) * _PAN * across / max(last, 1)
    drift = rng.uniform(-1, 1, 3) * (1.5, 0.5, 1.5) * aloft

    def at(seconds: float) -> Camera:
        here = eye + drift * seconds
        target = here + 100 * rotation(pan * seconds, pitch) @ Z
        return Camera(here, target, (1000, round(1000 * aspect)), fov)

    return at


def _debris(rng: Generator) -> Callable[[float], list[Part]]:
    parts = centred(merged((props.junk, props.branch)[rng.integers(2)](rng)))
    return lambda seconds: parts
