"""One object traced alone, and then fitted to each frame that uses it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import cos, radians, sin
from typing import Self

import cv2
import numpy as np

from rgbz.synth import tracer
from rgbz.synth.geometry import Part, bounds, centred, transformed
from rgbz.synth.scene import Camera, Layer, Light, Scene

# Smaller objects are traced at this many pixels and shrunk, so that thin wings are not missed.
_LEAST_PIXELS = 40


@dataclass(frozen=True, slots=True, eq=False)
class Cutout:
    """An object whose `layer` holds Z less the distance of its centre.

    Attributes:
        solid: bool [h, w], where it has depth. Its mask, `layer.ids`, leaves out a kite's line.
        metres: the width of a pixel at its centre.
    """

    layer: Layer
    solid: np.ndarray
    metres: float

    @property
    def box(self) -> tuple[int, int, int, int]:
        """The mask's left, top, width and height."""
        left, top, width, height = cv2.boundingRect(self.layer.ids.astype(np.uint8))
        return left, top, width, height

    def at_scale(self, metres: float) -> Self:
        """A larger or smaller thing that looks the same, with pixels this wide."""
        layer = replace(self.layer, depth=self.layer.depth * float(metres / self.metres))
        return replace(self, layer=layer, metres=metres)


def trace_cutout(
    parts: Sequence[Part],
    elevation: float,
    pixels: float,
    light: Light,
    samples: int,
    rng: np.random.Generator,
) -> Cutout:
    """The posed parts, `pixels` across, from a camera `elevation` degrees above their level."""
    # Tracing at unit size keeps the tracer's tolerances right for a gnat and for an airliner.
    length = float(np.linalg.norm(np.ptp(bounds(parts), axis=0)))
    parts = transformed(centred(parts), scale=1 / length)
    distance = float(np.exp(rng.uniform(0.4, 2.2)))
    rise, run = sin(radians(elevation)), cos(radians(elevation))
    eye, up = distance * np.array([0, rise, run]), (0.0, run, -rise)

    def outline(camera: Camera, chosen: Sequence[Part]) -> np.ndarray:
        points = camera.project(np.concatenate([part.vertices for part in chosen]))[:, :2]
        return np.stack([points.min(0), points.max(0)])

    labelled = [part for part in parts if part.labelled]
    pixels = max(pixels, _LEAST_PIXELS)
    trial = Camera(eye, np.zeros(3), (2, 2), 90, up)
    focal = pixels / np.ptp(outline(trial, labelled), axis=0).max()
    camera = Camera(eye, np.zeros(3), (2, 2), np.degrees(2 * np.arctan(1 / focal)), up)
    reach = outline(camera, labelled) + np.array([[-1], [1]]) * min(pixels, 60)
    low, high = outline(camera, parts).clip(*reach)
    (left, top), (width, height) = np.floor(low - 2).astype(int), np.ceil(high - low + 5)
    window = (int(top), int(left), int(height), int(width))
    seed = int(rng.integers(2**31))
    layer = tracer.trace(Scene(camera, [parts], light=light), samples, seed, window)
    solid = layer.depth > 0
    relief = (layer.depth - distance) * length * solid
    return Cutout(Layer(layer.colour, relief, layer.ids), solid, length * distance / focal)


def fitted(cutout: Cutout, pixels: float, roll: float = 0.0, stretch: float = 1.0) -> Cutout:
    """The cut-out turned by `roll` degrees and scaled so that its box is `pixels` across.

    `stretch` multiplies its width first; a negative one mirrors it.
    """
    layer = cutout.layer
    colour = layer.colour
    shape = cv2.merge([a.astype(np.float32) for a in (layer.ids, cutout.solid, layer.depth)])
    if roll:
        height, width = cutout.solid.shape
        turn = cv2.getRotationMatrix2D((0, 0), roll, 1)
        corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ turn[:, :2].T
        turn[:, 2] = -corners.min(0)
        room = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
        colour = cv2.warpAffine(colour, turn, room, flags=cv2.INTER_CUBIC).clip(0)
        shape = cv2.warpAffine(shape, turn, room, flags=cv2.INTER_LINEAR)
    _, _, width, height = cv2.boundingRect((shape[..., 0] > 0.3).view(np.uint8))
    scale = pixels / max(width * abs(stretch), height, 1)
    room = [max(round(side * scale), 1) for side in (shape.shape[1] * abs(stretch), shape.shape[0])]
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    colour, shape = (
        cv2.resize(a[:, :: -1 if stretch < 0 else 1], room, interpolation=how)
        for a in (colour, shape)
    )
    labelled, covered, relief = cv2.split(shape)
    # A distant wing covers less than half of any pixel, yet a person would box it.
    least = min(np.interp(pixels, (16, 64), (0.25, 0.45)), labelled.max() * 0.6) + 1e-6
    solid = covered >= least
    relief = relief / np.maximum(covered, 1e-6) * solid
    ids = (labelled >= least).astype(np.int32)
    return Cutout(Layer(colour, relief, ids), solid, cutout.metres / scale)
