"""What is predicted on: a folder's images or a video's frames, each with any depth."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rgbz.console import counted, say
from rgbz.errors import UserError
from rgbz.formats import folders
from rgbz.formats.depth import DEPTH_SUFFIXES, match_depth
from rgbz.formats.images import find_images, read_rgb
from rgbz.formats.settings import DepthSettings
from rgbz.formats.video import VIDEO_SUFFIXES, Video, frame_order
from rgbz.sample import DepthFile

if TYPE_CHECKING:
    from rgbz.checkpoint import Checkpoint

MARKER = ".rgbz-overlays"
_PASSED_OVER = [
    (VIDEO_SUFFIXES, "Give a video by itself, as input=."),
    ({".heic", ".heif", ".dng", ".cr2", ".cr3", ".nef", ".arw"}, "Convert them to JPEG."),
]


class Shot(NamedTuple):
    """An image or a video's frame. An image is decoded anew for its overlay, to save memory."""

    id: int | str
    name: str
    picture: str
    read: Callable[[], np.ndarray]
    depth: DepthFile | None
    file: Path | None = None


def images_in(folder: Path) -> list[Path]:
    """In the order of frames, and without the overlays of any earlier prediction."""
    contents = dict(folders.walk(folder))
    drawn = {below for below in contents if below != folder and (below / MARKER).exists()}
    images = [image for image in find_images(folder) if drawn.isdisjoint(image.parents)]
    for suffixes, advice in _PASSED_OVER:
        files = [
            below / name
            for below, names in contents.items()
            for name in names
            if folders.suffix_of(name) in suffixes and below not in drawn
        ]
        if files:
            say(f"Note: Leaving out {counted(len(files), 'file')} like {files[0]}. {advice}")
    if not images:
        raise UserError(f"{folder} holds no images that rgbz reads.")
    return sorted(images, key=frame_order)


def depth_files(
    images: list[Path], video: Video | None, given: DepthSettings, checkpoint: "Checkpoint"
) -> Sequence[DepthFile | None]:
    """Each image's or frame's depth file. The list stops early if the rest have none."""
    if checkpoint.preprocessing.channels == "rgb":
        if given.path not in (None, "none"):
            say("Note: This model was trained on colour alone, so depth.path is not read.")
        return []
    how = checkpoint.depth_reading(given)
    if video:
        paths: Sequence[Path | None] = _maps_for(video, given.path)
    else:
        matched = match_depth(images, given.model_copy(update={"kind": how["kind"]}))
        paths = [depth.path if depth else None for depth in matched]
    said = [f"depth.{key}={value}" for key, value in how.items() if value != getattr(given, key)]
    if said and any(paths):
        say(f"Reading depth as the run did, with {' '.join(said)}.")
    return [DepthFile(path, **how) if path else None for path in paths]


def _maps_for(video: Video, where: str | None) -> list[Path]:
    if where is None or where == "none":
        return []
    folder = folders.absolute(where)
    names = folders.listing(folder)[1] if folder.is_dir() else []
    by_kind = ([folder / n for n in names if folders.suffix_of(n) == s] for s in DEPTH_SUFFIXES)
    maps = next(filter(None, by_kind), [])
    if len(maps) != (frames := sum(1 for _ in video)):
        raise UserError(
            f"{video.path.name} has {counted(frames, 'frame')}, and depth.path={where} holds "
            f"{counted(len(maps), 'depth map')}. Give a folder with one for each frame."
        )
    return sorted(maps, key=frame_order)


def stills(source: Path, images: list[Path], depths: Sequence[DepthFile | None]) -> Iterator[Shot]:
    root = source if source.is_dir() else source.parent
    names = [image.relative_to(root).as_posix() for image in images]
    stems = [image.stem for image in images]
    numbers = [int(stem) for stem in stems if stem.isdecimal()]  # COCO names its files by id
    choices: list[Sequence[int | str]] = [numbers, stems, names]
    ids = next(choice for choice in choices if len(set(choice)) == len(images))
    pictures = set()
    for i, (image, name) in enumerate(zip(images, names, strict=True)):
        picture = name if image.suffix.lower() == ".jpg" else f"{name}.jpg"
        while folders.fold(picture) in pictures:
            picture += ".jpg"
        pictures.add(folders.fold(picture))
        depth = depths[i] if depths else None
        yield Shot(ids[i], name, picture, partial(read_rgb, image), depth, image)


def video_frames(video: Video, depths: Sequence[DepthFile | None]) -> Iterator[Shot]:
    for i, rgb in enumerate(video):
        name = f"{video.path.stem}/{i:06}.jpg"
        yield Shot(i, name, name, partial(np.asarray, rgb), depths[i] if depths else None)
