"""World frames: a whole scene traced under a sky, and then hazed by its depth."""

from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from rgbz.synth import tracer
from rgbz.synth.job import Job, Take
from rgbz.synth.layouts import draw_aspect, image_size
from rgbz.synth.paint import dimmed, over
from rgbz.synth.scene import Camera, Layer, Render, Scene
from rgbz.synth.sensor import photograph
from rgbz.synth.weather import Weather
from rgbz.synth.worlds.sequences import WORLDS, sequence

_SEQUENCE, _LENS, _FRAME = range(3)
_VISIBILITY = (800, 15_000)  # metres


def world_frames(job: Job, take: Take) -> Iterator[Render]:
    rng, settings = job.rng(_SEQUENCE, take.group), job.settings
    worlds = settings.worlds or WORLDS
    size = image_size(draw_aspect(job.layouts, rng), settings.size)
    weather = Weather.draw(rng)
    light, visibility = weather.light(), float(np.exp(rng.uniform(*np.log(_VISIBILITY))))
    world = worlds[take.group % len(worlds)]
    moments = sequence(world, job.catalogue, job.classes, rng, take.length, size[1] / size[0])
    for number, moment in islice(enumerate(moments), take.frames.start, take.frames.stop):
        grain = job.rng(_FRAME, take.group, number)
        camera = Camera(moment.eye, moment.target, size, moment.fov)
        objects = [parts for _, parts in moment.objects]
        scene = Scene(camera, objects, [*moment.scenery, *moment.distractors], light)
        layer = tracer.trace(scene, settings.samples, int(grain.integers(2**31)))
        colour = _in_air(layer, weather.sky(camera), weather.air, visibility)
        rgb = photograph(colour, job.rng(_LENS, take.group), grain, noisy=settings.stand_in)
        yield Render(rgb, layer.depth, layer.ids, [name for name, _ in moment.objects])


def _in_air(layer: Layer, sky: np.ndarray, air: np.ndarray, visibility: float) -> np.ndarray:
    opacity = layer.colour[..., 3]
    # A pixel on an outline may be partly covered and yet have sky at its centre.
    beside = cv2.dilate(layer.depth, np.ones((3, 3), np.uint8))
    clear = np.exp(np.where(layer.depth > 0, layer.depth, beside) / -visibility)
    veil = (opacity * (1 - clear))[..., None] * air
    return over(dimmed(layer.colour[..., :3], clear) + veil, opacity, sky)
