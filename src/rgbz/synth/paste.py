"""Finding room for cut-outs in a frame, and compositing their colour, depth and masks."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from rgbz.synth.cutouts import Cutout
from rgbz.synth.landscape import Canvas
from rgbz.synth.paint import blurred, dimmed, fractal, over

_Slices = tuple[slice, slice]
# How far an object must stand out (see `_salience`): to be kept at all, and to end the search.
_VISIBLE, _PLAIN_TO_SEE = 12.0, 40.0
_ATTEMPTS = 24


@dataclass(frozen=True, slots=True, eq=False)
class Lighting:
    """How a frame's objects are made to belong in it.

    Attributes:
        gain: [3], the colour and strength of the backdrop's light.
        softness: the backdrop's blur in pixels, which objects then share.
        haze: the share of a distant object's light that the air replaces.
        smear: the chance that an object is smeared by its motion.
        camouflaged: whether objects are painted with the backdrop's texture.
    """

    gain: np.ndarray
    softness: float = 0.0
    haze: float = 0.0
    smear: float = 0.0
    camouflaged: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Placed:
    """A cut-out whose top left corner is at `left`, `top`. A distractor has no name.

    `box` is x0, y0, x1, y1 of its mask in the frame, and `distance` is Z of its centre.
    """

    name: str | None
    cutout: Cutout
    left: int
    top: int
    box: np.ndarray
    distance: float

    @property
    def area(self) -> int:
        return int(self.cutout.solid.sum())

    def overlap(self, size: tuple[int, ...]) -> tuple[_Slices, _Slices]:
        """What it shares with a frame of this size: in the frame's pixels, and in its own."""
        height, width = self.cutout.solid.shape
        top, left = max(self.top, 0), max(self.left, 0)
        bottom, right = min(self.top + height, size[0]), min(self.left + width, size[1])
        own = np.s_[top - self.top : bottom - self.top, left - self.left : right - self.left]
        return np.s_[top:bottom, left:right], own


@dataclass(slots=True, eq=False)
class Collage:
    """A backdrop, seen through a lens of `focal` pixels, and what has been placed before it."""

    canvas: Canvas
    focal: float
    lighting: Lighting
    rng: np.random.Generator
    placed: list[Placed] = field(default_factory=list)

    def place(self, name: str | None, cutout: Cutout, whole: bool = False) -> None:
        """Put it where it can be made out and hides little, or leave it out if it fits nowhere.

        Unless it must be `whole`, it is now and then cut by the frame's edge or overlaps another.
        """
        left, top, width, height = cutout.box
        if not width:
            return
        cutout, extent, rng = self._lit(cutout), np.array([width, height]), self.rng
        overhang = 0.4 * extent * (not whole and rng.random() < 0.12)
        tolerated = 0.45 if rng.random() < 0.25 else 0.05
        # A wide lens close up could otherwise put a wing tip behind the camera.
        distance = max(cutout.metres * self.focal, -1.5 * float(cutout.layer.depth.min()))
        best, most = None, 0.0 if whole else _VISIBLE
        for attempt in range(_ATTEMPTS):
            early = attempt < _ATTEMPTS // 2
            x, y = self._corner(name if early else None, extent, overhang)
            box = np.array([x, y, x + width, y + height])
            if self._crowding(box) > (tolerated if early else 0.45):
                continue
            spot = Placed(name, cutout, x - left, y - top, box, distance)
            salience = self._salience(spot) if name and not self.lighting.camouflaged else np.inf
            if salience >= most:
                best, most = spot, salience
            if most >= _PLAIN_TO_SEE:
                break
        if best:
            self.placed.append(best)

    def scale_backdrop(self) -> None:
        """Turn the canvas's depth into metres, so that it spans the depths of what is placed."""
        depth = self.canvas.depth
        if len(known := depth[::4, ::4][depth[::4, ::4] > 0]):
            distance = np.median([thing.distance for thing in self.placed] or [20.0])
            depth *= float(distance / np.quantile(known, self.rng.uniform(0.3, 0.8)))
        self._clear_backdrop()

    def composite(self) -> np.ndarray:
        """Paste onto the canvas, and return ids [h, w], in which 1 is `placed[0]`."""
        canvas, size = self.canvas, self.canvas.depth.shape
        self._clear_backdrop()
        ids = np.zeros(size, np.int32)
        pattern = (
            np.roll(canvas.colour[::-1], size[1] // 3, 1) if self.lighting.camouflaged else None
        )
        for number, thing in sorted(enumerate(self.placed, 1), key=lambda it: -it[1].distance):
            there, own = thing.overlap(size)
            layer, solid = thing.cutout.layer, thing.cutout.solid[own]
            pasted = self._softened(thing)[own]
            if pattern is None:
                canvas.colour[there] = self._over(thing, pasted, canvas.colour[there])
            else:
                opacity = pasted[..., 3].clip(0, 1)
                canvas.colour[there] += dimmed(pattern[there] - canvas.colour[there], opacity)
            canvas.depth[there][solid] = layer.depth[own][solid] + thing.distance
            ids[there][solid] = layer.ids[own][solid] * number
        return ids

    def _corner(self, name: str | None, extent: np.ndarray, overhang: np.ndarray) -> list[int]:
        """Subjects lean towards the middle and the top of a photo, and a flock keeps together."""
        rng = self.rng
        low, high = -overhang, self.canvas.depth.shape[::-1] - extent + overhang
        flock = [other.box for other in self.placed if name and other.name == name]
        share = rng.random(2) if overhang.any() else rng.beta(1.5, (1.5, 2))
        corner = low + (high - low) * share
        if len(flock) > 2:
            near = flock[rng.integers(len(flock))][:2] + rng.normal(0, 2.5 * extent.max(), 2)
            corner = near if np.all((low <= near) & (near <= high)) else corner
        return corner.round().astype(int).tolist()

    def _crowding(self, box: np.ndarray) -> float:
        """The box's overlaps with those already placed, each as a share of the smaller, summed."""
        boxes = np.array([other.box for other in self.placed]).reshape(-1, 4)
        shared = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
        smaller = np.minimum((boxes[:, 2:] - boxes[:, :2]).prod(1), (box[2:] - box[:2]).prod())
        return (shared.clip(0).prod(1) / smaller).sum()

    def _salience(self, spot: Placed) -> float:
        """The change that pasting makes to the picture, over the variation already there.

        Nobody labels what cannot be seen, and such a label would teach a detector to guess.
        """
        there, own = spot.overlap(self.canvas.depth.shape)
        step = max(int((spot.box[2:] - spot.box[:2]).max()) // 32, 1)
        under = self.canvas.colour[there][::step, ::step]
        before = np.sqrt(under.clip(0, 1))
        after = self._over(spot, spot.cutout.layer.colour[own][::step, ::step], under)
        change = np.sqrt(np.square(np.sqrt(after.clip(0, 1)) - before).sum() / 3) * step**0.5
        return change / (before.std((0, 1)).mean() + 0.03)

    def _over(self, thing: Placed, pasted: np.ndarray, under: np.ndarray) -> np.ndarray:
        # The smaller a thing looks, the more air lies between it and the camera.
        share = (thing.box[2:] - thing.box[:2]).max() / max(self.canvas.depth.shape)
        haze = self.lighting.haze * np.exp(-4 * share)
        air = np.array(cv2.mean(under)[:3]) * haze
        lit = cv2.transform(pasted, np.column_stack([np.eye(3) * (1 - haze), air]))
        return over(lit, pasted[..., 3], under)

    def _lit(self, cutout: Cutout) -> Cutout:
        """The cut-out in this frame's light, with the stains and contrast that models lack."""
        colour, opacity = cutout.layer.colour[..., :3], cutout.layer.colour[..., 3]
        brightness = cv2.transform(colour, np.full((1, 3), 1 / 3))
        mean = brightness.sum() / (opacity.sum() + 1e-6)
        relative = (brightness + 1e-6) / (mean * opacity + 1e-6)
        stains = fractal(opacity.shape, max(opacity.shape) / 8, 0.85, self.rng)
        gain = relative.clip(0.05, 4) ** self.rng.uniform(0, 0.6)
        gain *= np.exp(stains * self.rng.uniform(0, 0.22))
        colour = cv2.transform(dimmed(colour, gain), np.diag(self.lighting.gain))
        return replace(cutout, layer=replace(cutout.layer, colour=np.dstack([colour, opacity])))

    def _softened(self, thing: Placed) -> np.ndarray:
        """Edges of varied sharpness, so that no one kind of seam gives an object away."""
        sigma = max(self.lighting.softness, self.rng.choice([0, 0, 0, 0.35, 0.45]))
        colour = blurred(thing.cutout.layer.colour, sigma)
        if self.rng.random() < self.lighting.smear:
            reach = min(int((thing.box[2:] - thing.box[:2]).max()) // 24, 2)
            dx, dy = self.rng.integers(-reach, reach + 1, 2).tolist()
            streak = cv2.line(np.zeros((5, 5), np.float32), (2 - dx, 2 - dy), (2 + dx, 2 + dy), 1)
            colour = cv2.filter2D(colour, -1, streak / streak.sum())
        return colour

    def _clear_backdrop(self) -> None:
        """Move the backdrop away, if need be, until it hides nothing."""
        depth, scale, clearance = self.canvas.depth, 1.0, self.rng.uniform(1.06, 1.3)
        for thing in self.placed:
            there, own = thing.overlap(depth.shape)
            both = thing.cutout.solid[own] & (depth[there] > 0)
            if both.any():
                near = thing.cutout.layer.depth[own][both] + thing.distance
                if (buried := float((near / depth[there][both]).max())) > 1 / 1.05:
                    scale = max(scale, clearance * buried)
        depth *= scale
