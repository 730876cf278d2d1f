"""Depth maps, however they were saved, as float32 metres with 0 for missing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import tifffile

from rgbz.errors import UserError
from rgbz.files import replacing
from rgbz.formats import folders
from rgbz.formats.depth_codecs import exr_size, stored_values
from rgbz.formats.images import read_header, turned
from rgbz.formats.settings import DepthSettings
from rgbz.sample import DepthFile

# Most exact first: an array is often saved beside a picture of it.
DEPTH_SUFFIXES = (".npy", ".npz", ".exr", ".pfm", ".tif", ".tiff", ".png", ".pgm", ".jpg", ".jpeg")


class KindNeededError(UserError):
    """The file is sound, but only the user knows which way its values run."""


def read_depth(file: DepthFile, size: tuple[int, int], photo: Path | None = None) -> np.ndarray:
    """float32 [H, W] at `size` (height, width), in metres, 0 where missing.

    A map that lies as the stored pixels of a rotated `photo` do is turned upright with it.
    """
    stored = _checked(file, size, photo)
    return _resized(_metres(stored, file), size)


def depth_from_array(stored: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The same from [h, w] in memory: floats are metres, and whole numbers millimetres."""
    stored = np.asarray(stored)
    stored = stored.squeeze() if stored.ndim > 2 else stored
    if stored.ndim != 2 or stored.dtype.kind not in "uif" or stored.dtype.itemsize == 1:
        raise UserError(
            f"Depth is {stored.dtype} {list(stored.shape)}. Give [height, width], as floats in "
            "metres or as uint16 in millimetres."
        )
    _require_view("Depth", stored.shape, size)
    return _resized(_metres(stored, DepthFile(Path())), size)


def check_depth(file: DepthFile, size: tuple[int, int], photo: Path) -> None:
    """Raise what `read_depth` would, from the header alone where that is enough."""
    suffix = file.path.suffix.lower()
    with suppress(UserError, RuntimeError):  # decoding the file will say what is wrong
        if suffix == ".exr" and file.path.exists() and _same_shape(exr_size(file.path), size):
            return
        if suffix in (".png", ".tif", ".tiff"):
            header = read_header(file.path)
            is_plain = header.mode == "L" or file.path == photo
            if (header.mode[0] in "IF" or (is_plain and file.kind)) and _same_shape(
                header.size, size
            ):
                return
    _checked(file, size, photo)


def write_depth(path: Path, depth: np.ndarray) -> None:
    """Save [H, W] in metres as a float32 TIFF."""
    with replacing(path) as scratch:
        tifffile.imwrite(
            scratch,
            depth.astype(np.float32, copy=False),
            compression="zlib",
            compressionargs={"level": 1},
            metadata=None,
            maxworkers=1,
        )


def match_depth(images: Sequence[Path], settings: DepthSettings) -> list[DepthFile | None]:
    """Each image's depth file, by name, or None where it has none.

    `settings.path` is a folder, one image's file, "alpha" for the fourth channel, or "none".
    Without it, depth is looked for where it usually lies, in a `depth` folder near the images.
    """
    images = [folders.absolute(image) for image in images]
    found: Sequence[Path | None]
    if settings.path == "none":
        found = [None] * len(images)
    elif settings.path is None:
        found = _nearby(images)
        if not any(found) and (settings.kind or settings.scale):
            found = _with_alpha(images)
    else:
        found = _named(images, settings.path)
        if images and not any(found):
            raise UserError(
                f"depth.path={settings.path} holds depth for none of the images. Depth is matched "
                f"by name: {images[0].name} goes with {images[0].stem}.png, .tif, .exr or .npy."
            )
    how = settings.scale, settings.kind, settings.missing
    return [DepthFile(path, *how) if path else None for path in found]


def _named(images: list[Path], where: str) -> Sequence[Path | None]:
    path = folders.absolute(where)
    if where == "alpha" and not path.exists():
        return _with_alpha(images)
    if not path.exists():
        raise UserError(f"depth.path={where} does not exist. Give the folder of depth maps.")
    if path.is_file():
        if len(images) != 1:
            raise UserError(f"depth.path={where} is one file for many images. Give their folder.")
        return [path]
    photos = {str(image) for image in images}
    maps = [
        parent / name
        for parent, names in folders.walk(path)
        for name in _maps(names)
        if str(parent / name) not in photos
    ]
    # Given a whole data set, keep to its depth: id maps have the same names.
    maps = [m for m in maps if "depth" in str(m)[len(str(path)) :].lower()] or maps
    found = folders.pair_up(images, maps, path)
    if not any(found) and any(image.is_relative_to(path) for image in images):
        return _with_alpha(images)
    return found


def _nearby(images: list[Path]) -> list[Path | None]:
    @cache
    def contents(folder: Path) -> tuple[list[str], list[str]]:
        with suppress(UserError):  # a folder above the images may be closed to us
            return folders.listing(folder)
        return [], []

    def depth_folders(folder: Path) -> Iterable[Path]:
        for level, above in enumerate([folder, *folder.parents][:4]):
            below = folder.relative_to(above).parts
            for name in contents(above)[0]:
                if name.lower() in folders.DEPTH_FOLDERS and below[:1] != (name,):
                    yield above.joinpath(name, *below)
                    if level < 2 or below[0].lower() in folders.IMAGE_FOLDERS:
                        yield above.joinpath(name, *below[1:])

    by_folder = defaultdict(list)
    for image in images:
        by_folder[image.parent].append(image)
    paired: dict[Path, Path | None] = {}
    for folder, photos in by_folder.items():
        maps = [folder / n for n in _maps(n for n in contents(folder)[1] if "depth" in n.lower())]
        for candidate in depth_folders(folder):
            if names := _maps(contents(candidate)[1]):
                maps = [candidate / name for name in names]
                break
        own = set(photos)
        maps = [path for path in maps if path not in own]
        if maps:
            paired.update(zip(photos, folders.pair_up(photos, maps, maps[0].parent), strict=True))
    # One depth folder beside two splits that reuse names does not say whose maps it holds.
    takers = Counter(path for path, _ in {(p, image.parent) for image, p in paired.items()})
    return [path if takers[path] == 1 else None for path in map(paired.get, images)]


def _maps(names: Iterable[str]) -> list[str]:
    maps = (name for name in names if folders.suffix_of(name) in DEPTH_SUFFIXES)
    return sorted(maps, key=lambda name: DEPTH_SUFFIXES.index(folders.suffix_of(name)))


def _with_alpha(images: list[Path]) -> list[Path | None]:
    def has_alpha(image: Path) -> bool:
        try:
            return read_header(image).mode in ("RGBA", "LA")
        except UserError:
            return False

    return [image if has_alpha(image) else None for image in images]


def _checked(file: DepthFile, size: tuple[int, int], photo: Path | None) -> np.ndarray:
    stored = stored_values(file.path, is_photo=photo == file.path)
    if stored.dtype.itemsize == 1 and file.kind is None:
        raise KindNeededError(
            f"{file.path} is 8-bit, and such maps run either way. Set depth.kind=distance if "
            "bright is far, or nearness or inverse if bright is near."
        )
    if photo and (photo == file.path or not _same_shape(stored.shape, size)):
        upright = turned(stored, read_header(photo).orientation)
        stored = upright if _same_shape(upright.shape, size) else stored
    _require_view(file.path, stored.shape, size)
    return stored


def _require_view(what: object, found: Sequence[int], size: tuple[int, int]) -> None:
    if not _same_shape(found, size):
        raise UserError(
            f"{what} is {found[1]} x {found[0]} and its image is {size[1]} x {size[0]}, so they "
            "do not show the same view. Register the depth to the colour camera first."
        )


def _same_shape(a: Sequence[int], b: Sequence[int]) -> bool:
    """Whether two frames have the same proportions, give or take rounding to 5%."""
    return abs(a[0] * b[1] - a[1] * b[0]) <= 0.05 * a[0] * b[1] + max(b)


def _resized(depth: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if depth.shape != tuple(size):
        # Blending would invent surfaces between an object and what lies behind it.
        depth = cv2.resize(depth, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return depth


def _metres(stored: np.ndarray, file: DepthFile) -> np.ndarray:
    whole = stored.dtype.kind != "f"
    wide = whole and stored.dtype.itemsize > 1
    top = 65535 if wide else 255
    with np.errstate(all="ignore"):
        values = stored.astype(np.float32)
        valid = np.isfinite(values) & (values > 0)
        if file.missing is not None:
            valid &= values != np.float32(file.missing)
        if file.kind == "inverse":
            depth = np.float32(file.scale or (top if whole else 1)) / values
        else:
            if file.kind == "nearness":
                # The brightest value is one step away, since a distance of 0 means missing.
                nearest = top + 1 if whole else values.max(initial=1, where=valid) * (256 / 255)
                values = nearest - values
            elif wide:
                valid &= values != top  # the sensor saturated, or saw nothing
            depth = values / np.float32(1 / file.scale if file.scale else 1000 if wide else 1)
    return np.where(valid & np.isfinite(depth), depth, 0).astype(np.float32, copy=False)
