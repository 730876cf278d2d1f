"""An image's Fourier transform, and how its contrast divides between coarse and fine detail."""

import numpy as np

from rgbz.data.batching import encode_depth
from rgbz.data.frames import Frame
from rgbz.data.settings import Preprocessing
from rgbz.metrics.figures import ratio

BANDS = ("over 32 px", "8 to 32 px", "under 8 px")
_EDGES = (1 / 32, 1 / 8)  # cycles a pixel
_LUMA = np.array([0.299, 0.587, 0.114], np.float32) / 255


def planes(frame: Frame, preprocessing: Preprocessing) -> dict[str, np.ndarray]:
    """float [H, W] for "colour", as brightness, and for any "depth", as the network is given it."""
    found = {"colour": frame.rgb @ _LUMA}
    if frame.depth is not None:
        found["depth"] = encode_depth(frame.depth, preprocessing)
    return found


def spectrum(plane: np.ndarray) -> np.ndarray:
    """complex [H, W], with the lowest frequencies in the middle, and phases from the middle too.

    The plane fades out towards its edges, which would otherwise count as detail.
    """
    window = np.outer(*(np.hanning(side + 2)[1:-1] for side in plane.shape))
    varying = (plane - np.average(plane, weights=window)) * (np.ptp(plane) > 0)
    return np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(varying * window)))


def band_shares(transform: np.ndarray) -> np.ndarray:
    """The share of a spectrum's power at the wavelengths of each of `BANDS`; NaN if it has none."""
    down, across = (np.fft.fftshift(np.fft.fftfreq(side)) for side in transform.shape)
    band = np.digitize(np.hypot(down[:, None], across), _EDGES)
    power = np.bincount(band.ravel(), np.abs(transform.ravel()) ** 2, len(BANDS))
    return ratio(power, power.sum())
