"""`rgbz predict`: stream an image, a folder or a video through a model."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from rgbz.console import progress, say
from rgbz.data.frames import Frame
from rgbz.data.prefetch import prefetched
from rgbz.draw.overlay import overlay
from rgbz.errors import UserError
from rgbz.formats import folders
from rgbz.formats.depth import DEPTH_SUFFIXES, KindNeededError, match_depth, read_depth
from rgbz.formats.images import find_images, read_rgb, write_image
from rgbz.formats.results import stream_results
from rgbz.formats.settings import DepthSettings
from rgbz.formats.video import VIDEO_SUFFIXES, Video, frame_order, writing_video
from rgbz.sample import DepthFile, Instances, Sample
from rgbz.settings import Device, Fraction, Precision, Settings

if TYPE_CHECKING:
    from rgbz.checkpoint import Checkpoint
    from rgbz.detector import Detector

_MARKER = ".rgbz-overlays"
_PASSED_OVER = [
    (VIDEO_SUFFIXES, "Give a video by itself, as input=."),
    ({".heic", ".heif", ".dng", ".cr2", ".cr3", ".nef", ".arw"}, "Convert them to JPEG."),
]


class Config(Settings):
    out: str
    checkpoint: str
    input: str
    score_threshold: Fraction | None
    overlays: Annotated[
        Literal["auto", "pictures", "video", "none"],
        BeforeValidator(lambda v: "auto" if v is True else "none" if v in (False, None) else v),
    ]
    fps: Annotated[float, Field(ge=0.01, le=1000)] | None
    depth: DepthSettings
    device: Device
    precision: Precision


class Shot(NamedTuple):
    """An image or a video's frame. An image is decoded anew for its overlay, to save memory."""

    id: int | str
    name: str
    picture: str
    read: Callable[[], np.ndarray]
    depth: DepthFile | None
    file: Path | None = None


@dataclass
class Tally:
    read: int = 0
    unreadable: int = 0
    without_depth: int = 0


def run(config: Config) -> None:
    source, out = folders.absolute(config.input), Path(config.out)
    if not source.exists():
        raise UserError(f"input={config.input} does not exist. Give an image, a folder or a video.")
    if (out / "run.json").exists():
        raise UserError(
            f"{out} is a run's folder, whose predictions would be lost. Choose another out=."
        )
    is_video = source.is_file() and source.suffix.lower() in VIDEO_SUFFIXES
    video = Video(source) if is_video else None
    files = _images_in(source) if source.is_dir() else [source]
    usual = "video" if video else "pictures"
    overlays = usual if config.overlays == "auto" else config.overlays

    from rgbz import hardware  # torch takes seconds to import, so the input is checked first
    from rgbz.detector import NO_DEPTH, Detector

    hardware.keep_freed_memory()
    detector = Detector.load(config.checkpoint, config.device, config.precision)
    threshold = detector.threshold if config.score_threshold is None else config.score_threshold
    depths = _depths(files, video, config.depth, detector.checkpoint)
    shots = _frames(video, depths) if video else _stills(source, files, depths)
    unit, total = ("frame", video.length or None) if video else ("image", len(files))
    tally, objects = Tally(), Counter[str]()
    # To read, and as many to draw. Each holds a few copies of a photo, and one keeps a CPU fed.
    threads = 1 if detector.device.type == "cpu" else 4
    found = _detected(detector, shots, threshold, tally, threads)
    if overlays != "none":
        folder = _claim(out / "overlays", [*files, *(depth.path for depth in depths if depth)])
        title = source.stem if source.is_file() else source.name
        film = folder / f"{title}.mp4" if overlays == "video" else None
        found = _drawn(found, folder, film, config.fps or (video and video.fps) or 30, threads)

    def results() -> Iterator[tuple[int | str, str, Instances]]:
        for shot, each in progress(found, "predicting", total, unit):
            objects.update(each.names)
            yield shot.id, shot.name, each

    with closing(found):
        stream_results(out / "predictions.json", results(), detector.checkpoint.category_ids)

    kinds = ", ".join(f"{count:,} {name}" for name, count in objects.most_common()) or "nothing"
    say(f"In {_some(tally.read, unit)}, at a score of {threshold:.3g} or more: {kinds}.")
    if tally.unreadable:
        say(f"Note: {_some(tally.unreadable, unit)} could not be read, as listed above.")
    # Containers round their length, or count a longer sound track in it.
    if video and tally.read + tally.unreadable < 0.95 * video.length - 1:
        say(f"Note: {source.name} states {video.length:,} frames, so it may be damaged.")
    if detector.preprocessing.channels == "rgbz" and tally.without_depth == tally.read:
        say(f"Note: {NO_DEPTH} depth.path= says where the depth maps are.")
    elif detector.preprocessing.channels == "rgbz" and tally.without_depth:
        say(f"Note: {_some(tally.without_depth, unit)} had no depth, so colour alone was seen.")
    say(f"Wrote {out}")


def _images_in(folder: Path) -> list[Path]:
    """In the order of frames, and without the overlays of any earlier prediction."""
    contents = dict(folders.walk(folder))
    drawn = {below for below in contents if below != folder and (below / _MARKER).exists()}
    images = [image for image in find_images(folder) if drawn.isdisjoint(image.parents)]
    for suffixes, advice in _PASSED_OVER:
        files = [
            below / name
            for below, names in contents.items()
            for name in names
            if folders.suffix_of(name) in suffixes and below not in drawn
        ]
        if files:
            say(f"Note: Leaving out {_some(len(files), 'file')} like {files[0]}. {advice}")
    if not images:
        raise UserError(f"{folder} holds no images that rgbz reads.")
    return sorted(images, key=frame_order)


def _depths(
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
            f"{video.path.name} has {_some(frames, 'frame')}, and depth.path={where} holds "
            f"{_some(len(maps), 'depth map')}. Give a folder with one for each frame."
        )
    return sorted(maps, key=frame_order)


def _stills(source: Path, images: list[Path], depths: Sequence[DepthFile | None]) -> Iterator[Shot]:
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


def _frames(video: Video, depths: Sequence[DepthFile | None]) -> Iterator[Shot]:
    for i, rgb in enumerate(video):
        name = f"{video.path.stem}/{i:06}.jpg"
        yield Shot(i, name, name, partial(np.asarray, rgb), depths[i] if depths else None)


def _detected(
    detector: "Detector", shots: Iterable[Shot], threshold: float, tally: Tally, threads: int
) -> Generator[tuple[Shot, Instances], None, None]:
    def load(shot: Shot) -> tuple[Shot, Frame | str]:
        try:
            rgb = shot.read()
            size = rgb.shape[0], rgb.shape[1]
            depth = read_depth(shot.depth, size, shot.file) if shot.depth else None
        except KindNeededError:
            raise
        except UserError as error:
            return shot, str(error)
        return shot, Frame.of(Sample(rgb, depth, Instances.of(())), detector.preprocessing.size)

    waiting: deque[Shot] = deque()

    def frames() -> Iterator[Frame]:
        for shot, frame in prefetched(load, shots, threads):
            if isinstance(frame, str):
                tally.unreadable += 1
                say(f"Skipped {shot.name}: {frame}")
            else:
                tally.read += 1
                tally.without_depth += frame.depth is None
                waiting.append(shot)
                yield frame

    for found in detector.detect(frames(), threshold):
        yield waiting.popleft(), found
    if not tally.read:
        raise UserError("Nothing in the input could be read.")


def _claim(folder: Path, inputs: list[Path]) -> Path:
    """Mark the folder as holding overlays, unless writing there could harm other files."""
    if folder.exists():
        if not (folder / _MARKER).exists() and any(folders.listing(folder)):
            raise UserError(f"{folder} holds files that rgbz did not write. Choose another out=.")
        real = folder.resolve()
        if any(file.resolve().is_relative_to(real) for file in inputs):
            raise UserError(f"Overlays would replace the input in {folder}. Choose another out=.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    return folder


def _drawn(
    found: Iterable[tuple[Shot, Instances]],
    folder: Path,
    film: Path | None,
    fps: float,
    threads: int,
) -> Generator[tuple[Shot, Instances], None, None]:
    """Pass the detections on, each once its overlay is in the folder or the film."""

    def draw(pair: tuple[Shot, Instances]) -> tuple[tuple[Shot, Instances], np.ndarray | None]:
        shot, objects = pair
        picture = overlay(shot.read(), objects)
        if film is None:
            write_image(folder / shot.picture, picture)
        return pair, picture if film else None

    with writing_video(film, fps) if film else nullcontext() as add:
        for pair, picture in prefetched(draw, found, threads):
            if add and picture is not None:
                add(picture)
            yield pair


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
