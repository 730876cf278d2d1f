"""What a camera does to light, and a depth sensor to distance.

It is all done to the finished frame, so that objects and backdrop carry the same marks.
"""

import cv2
import numpy as np

from rgbz.synth.paint import GAMMA, blurred, dimmed, fractal

_LUMA = np.array([0.3, 0.59, 0.11])


def photograph(
    light: np.ndarray, camera: np.random.Generator, grain: np.random.Generator, noisy: bool = False
) -> np.ndarray:
    """uint8 [h, w, 3] from linear light, through a random lens, sensor and codec.

    `camera` draws what stays the same through a sequence, and `grain` the noise of one frame.
    """
    height, width = light.shape[:2]
    x, y = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in (width, height))
    falloff = 1 - camera.uniform(0, 0.5) ** 2 * (x + y[:, None])
    light = dimmed(light, falloff * camera.lognormal(0.15, 0.18))
    # Highlights roll off towards white, as film and camera firmware make them.
    light = light.clip(1e-6, 4)
    shown = (light / np.sqrt(np.sqrt(1 + np.square(np.square(light)) * 0.8))) ** (
        camera.lognormal(0, 0.12) / GAMMA
    )
    shown = blurred(shown, camera.choice([0, 0.4, 0.55, 0.9], p=(0.65, 0.2, 0.1, 0.05)))
    if camera.random() < 0.5:
        amount = camera.uniform(0.2, 0.9)
        shown = cv2.addWeighted(shown, 1 + amount, blurred(shown, 0.9), -amount, 0)

    saturation = 0 if camera.random() < 0.02 else camera.lognormal(0, 0.2)
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
    mixing *= camera.lognormal(0, 0.025, (3, 1))
    black = camera.normal(-0.04, 0.05)
    levels = cv2.transform(shown, 255 * np.column_stack([mixing * (1 - black), [black] * 3]))
    noise = camera.uniform(2, 5) if noisy else min(camera.exponential(1.0), 6)
    levels += cv2.merge([grain.standard_normal((height, width), np.float32) * noise + 0.5] * 3)
    pixels = levels.clip(0, 255).astype(np.uint8)

    if camera.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(camera.integers(45, 90))]
        _, coded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), quality)
        pixels = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))[..., ::-1]
    return np.ascontiguousarray(pixels)


def sensed(depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Z [h, w] as a stereo camera gives it: noisy, with holes in patches and at depth's edges."""
    kernel = np.ones((3, 3), np.uint8)
    edges = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, kernel) > 0.2 * depth
    patches = fractal(depth.shape, max(depth.shape) / 16, 0.6, rng)
    holes = patches + edges * 1.2 > rng.uniform(1.7, 2.6)
    return depth * (1 + 0.004 * fractal(depth.shape, 4, 1, rng)) * ~holes
