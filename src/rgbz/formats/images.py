"""Colour images, however they were saved, as 8-bit RGB."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError

from rgbz.errors import UserError
from rgbz.files import replacing
from rgbz.formats import folders
from rgbz.formats.folders import suffix_of
from rgbz.formats.limits import MAX_PIXELS

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".ppm", ".pgm"}
)
_MAP_FOLDERS = folders.MASK_FOLDERS | {"segmentationobject", "segmentationclass"}
_MAP_NAME = re.compile("depth|mask", re.IGNORECASE)
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "PPM", "GIF")
_ENDINGS = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_ORIENTATION = 0x0112

# Pillow's own limit would warn about photos from 100-megapixel cameras. `opened` holds ours.
Image.MAX_IMAGE_PIXELS = None


class Header(NamedTuple):
    """An image's stored height and width, its EXIF orientation (1 to 8) and Pillow's mode."""

    stored: tuple[int, int]
    orientation: int
    mode: str

    @property
    def size(self) -> tuple[int, int]:
        """Height and width when upright."""
        return self.stored[::-1] if self.orientation > 4 else self.stored


@contextmanager
def opened(path: Path, embedded: BinaryIO | None = None) -> Iterator[Image.Image]:
    """The image, not yet decoded. Whatever goes wrong with it becomes a message that names it."""
    try:
        with Image.open(embedded or path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UserError(
                    f"{path} is {image.width} x {image.height}, over the limit of "
                    f"{MAX_PIXELS:,} pixels an image. Cut it into tiles."
                )
            yield image
    except FileNotFoundError as error:
        raise UserError(f"{path} does not exist.") from error
    except UnidentifiedImageError as error:
        raise UserError(f"{path} is damaged or is not an image. Replace or remove it.") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise UserError(f"{path} cannot be read ({error}). Replace or remove it.") from error


def read_header(path: Path) -> Header:
    """Quick, and decodes only a file that seems cut short, to refuse it if it is."""
    with opened(path) as image:
        header = Header((image.height, image.width), _orientation(image), image.mode)
        if ending := _ENDINGS.get(image.format or ""):
            image.fp.seek(-len(ending), os.SEEK_END)  # type: ignore[attr-defined]
            if image.fp.read() != ending:  # type: ignore[attr-defined]
                image.draft(None, (1, 1))
                image.load()
        return header


def image_size(path: Path) -> tuple[int, int]:
    """Height and width when upright, from the header."""
    return read_header(path).size


def read_rgb(path: Path, upright: bool = True) -> np.ndarray:
    """uint8 [H, W, 3], turned as its EXIF says unless `upright` is off."""
    with opened(path) as image:
        return rgb_of(image, upright)


def rgb_of(image: Image.Image, upright: bool = True) -> np.ndarray:
    """The same for an open image. Alpha is dropped and not blended in, since it may hold depth."""
    orientation = _orientation(image) if upright else 1
    if image.mode.startswith(("I", "F")):
        white = 1 if image.mode == "F" else 65535
        grey = np.nan_to_num(np.asarray(image) * (255 / white)).round().clip(0, 255)
        return turned(np.dstack([grey.astype(np.uint8)] * 3), orientation)
    if image.mode == "P":
        image = image.convert("RGBA")  # straight to RGB, Pillow warns of any transparency
    return turned(np.array(image if image.mode == "RGB" else image.convert("RGB")), orientation)


def turned(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored pixels [H, W, ...] as a viewer shows them under this EXIF orientation."""
    if orientation > 4:
        pixels = pixels.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(pixels[::rows, ::columns])


def write_image(path: Path, rgb: np.ndarray) -> None:
    """Save uint8 [H, W, 3] in the format that the suffix names."""
    with replacing(path) as scratch:
        Image.fromarray(rgb).save(scratch, quality=92, compress_level=1)


def find_images(folder: Path) -> list[Path]:
    """Every image in or under a folder, sorted, without their depth maps and masks."""
    return sorted(
        parent / name
        for parent, names in folders.walk(folder)
        for name in photos_among(names, parent.relative_to(folder).as_posix())
    )


def photos_among(names: list[str], folder: str) -> list[str]:
    """The colour images among the files of a folder, whose path within its data set is given."""
    names = [name for name in names if suffix_of(name) in IMAGE_SUFFIXES]
    parts = folders.fold(folder).split("/")
    if folders.DEPTH_FOLDERS.intersection(parts):
        return []
    if _MAP_FOLDERS.intersection(parts):
        return [name for name in names if suffix_of(name) in (".jpg", ".jpeg")]
    maps = {name for name in names if _MAP_NAME.search(name)}
    plain = {folders.bare_stem(name) for name in names if name not in maps} if maps else set()
    return [name for name in names if name not in maps or folders.bare_stem(name) not in plain]


def _orientation(image: Image.Image) -> int:
    # Pillow turns a TIFF by itself, and would decode a whole PNG to look for late EXIF.
    if image.format == "TIFF" or "exif" not in image.info:
        return 1
    orientation = image.getexif().get(_ORIENTATION, 1)
    return int(orientation) if orientation in range(1, 9) else 1
