"""The numbers in a depth file, exactly as they are stored."""

import math
from pathlib import Path

import cv2
import numpy as np
import tifffile

from rgbz.errors import UserError
from rgbz.formats.images import read_header
from rgbz.formats.limits import MAX_PIXELS

_PICTURES = (".png", ".pgm", ".jpg", ".jpeg", ".webp")


def stored_values(path: Path, is_photo: bool) -> np.ndarray:
    """[H, W] in the file's own number type. Of a photo, that is its alpha channel."""
    values = _decode(path)
    if values.ndim > 2:
        values = values.squeeze()
    if values.ndim == 2 and not is_photo:
        return values
    if values.ndim != 3 or values.shape[2] > 4:
        raise UserError(f"{path} has shape {values.shape}. Save depth as [height, width].")
    first, *others = np.moveaxis(values, 2, 0)
    alpha = others.pop() if len(others) % 2 else None
    # Editors save a map with an alpha channel too, but one that is only opaque or clear.
    if alpha is not None and (is_photo or ((alpha > 0) & (alpha < alpha.max())).any()):
        return alpha
    if not all(np.array_equal(first, other, equal_nan=True) for other in others):
        raise UserError(f"{path} is in colour: a picture of depth. Export the values themselves.")
    return first if alpha is None else np.where(alpha > 0, first, 0)


def exr_size(path: Path) -> tuple[int, int]:
    """Height and width, from the header."""
    import OpenEXR

    with OpenEXR.File(str(path), header_only=True) as exr:
        first, last = exr.header()["dataWindow"]
    width, height = (last.astype(int) - first + 1).tolist()
    return height, width


def _decode(path: Path) -> np.ndarray:
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            values = np.load(path, mmap_mode="r")
        elif suffix == ".npz":
            with np.load(path) as arrays:
                values = arrays["depth" if len(arrays) > 1 else next(iter(arrays))]
        elif suffix == ".exr":
            values = _decode_exr(path)
        elif suffix in (".tif", ".tiff"):
            values = _decode_tiff(path)
        else:
            if suffix in _PICTURES:
                read_header(path)
            values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    except FileNotFoundError as error:
        raise UserError(f"{path} does not exist.") from error
    except UserError:
        raise
    except Exception as error:  # five decoders, each with exceptions of its own
        raise UserError(f"{path} cannot be read as depth ({error}). Replace it.") from error
    if values is None or values.dtype.kind not in "uif" or not 0 < values.size <= 4 * MAX_PIXELS:
        raise UserError(f"{path} is damaged or is not a depth map. Replace or remove it.")
    return values


def _decode_tiff(path: Path) -> np.ndarray | None:
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        if page.size > 4 * MAX_PIXELS:
            return None
        # tifffile keeps every number type and an alpha channel as they are, but lacks LZW.
        if page.compression in (1, 8, 32946) and page.predictor != 3:
            return page.asarray(maxworkers=1)
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)


def _decode_exr(path: Path) -> np.ndarray:
    import OpenEXR

    path.stat()
    if math.prod(exr_size(path)) > MAX_PIXELS:
        raise ValueError(f"over the limit of {MAX_PIXELS:,} pixels")
    with OpenEXR.File(str(path), separate_channels=True) as exr:
        channels = {name.upper(): channel.pixels for name, channel in exr.channels().items()}
    for name, values in channels.items():
        if name == "Z" or "DEPTH" in name or len(channels) == 1:
            return values
    return np.dstack([channels[name] for name in "RGB"]) if "R" in channels else channels["Y"]
