"""Labels drawn over a picture, and depth as colour."""

import colorsys

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw

from rgbz.draw.fonts import font_for
from rgbz.masks import Mask
from rgbz.sample import Instances

Colour = tuple[int, int, int]

# Sky blue and grass green come late, as most objects are seen against those.
_PALETTE = "#ff4d4d #ffd21f #e959ff #19e6d2 #ff8c1a #8f7bff #a6f23d #ff8fb8 #3da5ff #c9a06b"
_TINT = 0.4


def class_colour(label: int) -> Colour:
    """The colour of the class at this place in a list of classes."""
    palette = _PALETTE.split()
    if label < len(palette):
        red, green, blue = ImageColor.getrgb(palette[label])[:3]
    else:
        shade = colorsys.hsv_to_rgb(label * 0.618034 % 1, 0.35 + label % 3 * 0.15, 1)
        red, green, blue = (round(255 * part) for part in shade)
    return red, green, blue


def overlay(rgb: np.ndarray, instances: Instances, longest: int | None = None) -> np.ndarray:
    """A copy of uint8 [H, W, 3] with masks, boxes, names and scores. Crowds are hatched.

    With `longest`, the picture is first resized to that longest side, so text stays legible.
    """
    canvas = rgb.copy() if longest is None else resized(rgb, longest)
    height, width = canvas.shape[:2]
    scale = np.tile([width / rgb.shape[1], height / rgb.shape[0]], 2)
    stroke = max(1, round(max(height, width) / 600))
    sizes = np.prod(instances.boxes[:, 2:] - instances.boxes[:, :2], axis=1)
    instances = instances[np.argsort(-sizes, kind="stable")]
    boxes = [_pixel_box(box * scale, height, width) for box in instances.boxes]
    colours = [class_colour(label) for label in instances.labels]

    for mask, box, colour, crowd in zip(
        instances.masks, boxes, colours, instances.crowd, strict=True
    ):
        if mask is not None and mask.area:
            _paint(canvas, *_window(mask, scale, height, width), colour, stroke, crowd)
        elif crowd:
            solid = np.ones((box[3] - box[1], box[2] - box[0]), np.uint8)
            _paint(canvas, solid, box[0], box[1], colour, stroke, crowd)
        if not crowd:
            cv2.rectangle(canvas, box[:2], (box[2] - 1, box[3] - 1), colour, stroke)
    return _with_names(canvas, instances, boxes, colours)


def resized(picture: np.ndarray, longest: int, blend: bool = True) -> np.ndarray:
    """A copy whose longest side is `longest`. Depth is not to be blended across edges."""
    scale = longest / max(picture.shape[:2])
    height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
    smooth = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    method = smooth if blend else cv2.INTER_NEAREST_EXACT
    return cv2.resize(picture, (width, height), interpolation=method)


def colour_depth(depth: np.ndarray) -> np.ndarray:
    """uint8 [H, W, 3] from depth [H, W]: near is yellow, far is purple, missing is a grey check.

    Colours are spread half by rank, so that neither outliers nor a far backdrop hide the rest.
    """
    known = np.isfinite(depth) & (depth > 0)
    shades = np.zeros(depth.shape, np.uint8)
    if known.any():
        logs = np.log(depth[known])
        steps = np.unique(np.quantile(logs[:: len(logs) // 50_000 + 1], np.linspace(0.01, 0.99)))
        if len(steps) > 1:
            farness = (np.linspace(0, 1, len(steps)) + (steps - steps[0]) / np.ptp(steps)) / 2
            shades[known] = np.interp(logs, steps, 255 * (1 - farness)).round()
    picture = cv2.cvtColor(cv2.applyColorMap(shades, cv2.COLORMAP_PLASMA), cv2.COLOR_BGR2RGB)
    cell = max(4, max(depth.shape) // 64)
    rows, columns = (np.arange(side) // cell % 2 == 0 for side in depth.shape)
    picture[~known] = np.where((rows[:, None] ^ columns)[~known, None], 96, 128)
    return picture


def _pixel_box(box: np.ndarray, height: int, width: int) -> tuple[int, int, int, int]:
    """The whole pixels that a box touches: inside the picture, and at least one."""
    left, top = np.clip(np.floor(box[:2]), 0, [width - 1, height - 1])
    right, bottom = np.clip(np.ceil(box[2:]), [left + 1, top + 1], [width, height])
    return int(left), int(top), int(right), int(bottom)


def _window(mask: Mask, scale: np.ndarray, height: int, width: int) -> tuple[np.ndarray, int, int]:
    """A mask's pixels within its box, at the canvas's scale, and that box's left and top."""
    x0, y0, x1, y1 = mask.box.astype(int)
    left, top, right, bottom = _pixel_box(mask.box * scale, height, width)
    crop = mask.array()[y0:y1, x0:x1].astype(np.uint8, order="C") * np.uint8(255)
    cover = cv2.resize(crop, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
    return (cover > cover.max() // 3).view(np.uint8), left, top


def _paint(
    canvas: np.ndarray,
    inside: np.ndarray,
    left: int,
    top: int,
    colour: Colour,
    stroke: int,
    hatched: bool,
) -> None:
    """Tint and outline the pixels where `inside` [h, w] is 1, in a window of the canvas."""
    height, width = inside.shape
    outlines, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    if hatched:
        stripes = np.arange(height + width) // (2 * stroke) % 3 == 0
        inside = inside & np.lib.stride_tricks.sliding_window_view(stripes, width)[:height]
    tint = 0.8 if hatched else _TINT
    window = canvas[top : top + height, left : left + width]
    blend = np.column_stack([np.eye(3) * (1 - tint), np.multiply(colour, tint)])
    window[:] = cv2.copyTo(cv2.transform(window, blend), inside, window.copy())
    cv2.drawContours(canvas, outlines, -1, colour, stroke, offset=(left, top))


def _with_names(
    canvas: np.ndarray,
    instances: Instances,
    boxes: list[tuple[int, int, int, int]],
    colours: list[Colour],
) -> np.ndarray:
    """Tag each box just outside it, so that small objects stay in view.

    A tag that would cover another, or a small object, is left out unless it is its class's first.
    """
    picture = Image.fromarray(canvas)
    pen = ImageDraw.Draw(picture)
    pixels = max(11, round(max(picture.size) / 55))
    tall, margin = round(pixels * 1.25), max(2, pixels // 5)
    names, scores = instances.names, instances.scores
    corners = np.reshape(boxes, (-1, 4))
    taken = corners[(corners[:, 2:] - corners[:, :2]).max(axis=1) < 3 * tall]
    named = set()
    for i in range(len(names)) if scores is None else np.argsort(-scores, kind="stable"):
        text = " ".join(names[i].split()) + (" (crowd)" if instances.crowd[i] else "")
        font = font_for(text, pixels)
        text += "" if scores is None else f" {scores[i]:.2f}"
        wide = round(font.getlength(text)) + 2 * margin
        left, top, right, bottom = boxes[i]
        spots = np.array(
            [
                (x, y, x + wide, y + tall)
                for y in (top - tall, bottom, min(top, picture.height - tall))
                for x in np.maximum(np.minimum([left, right - wide], picture.width - wide), 0)
                if 0 <= y <= picture.height - tall
            ]
            or [(0, 0, wide, tall)]
        )
        apart = (spots[:, None, :2] >= taken[:, 2:]) | (spots[:, None, 2:] <= taken[:, :2])
        free = apart.any(axis=2).all(axis=1)
        if not free.any() and names[i] in named:
            continue
        x0, y0, x1, y1 = spots[free.argmax()].tolist()
        pen.rectangle((x0, y0, x1 - 1, y1 - 1), colours[i])
        pen.text((x0 + margin, (y0 + y1) / 2), text, "black", font, anchor="lm")
        taken = np.vstack([taken, [x0, y0, x1, y1]])
        named.add(names[i])
    return np.array(picture)
