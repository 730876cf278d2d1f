"""`rgbz predict`: stream an image, a folder or a video through a model."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from rgbz.collector import importing_torch
from rgbz.console import counted, progress, say
from rgbz.errors import UserError
from rgbz.formats import folders
from rgbz.formats.results import stream_results
from rgbz.formats.settings import DepthSettings
from rgbz.formats.video import VIDEO_SUFFIXES, Video
from rgbz.prediction.detection import Tally, detected
from rgbz.prediction.inputs import depth_files, images_in, stills, video_frames
from rgbz.prediction.overlays import claim, drawn
from rgbz.sample import Instances
from rgbz.settings import Device, Fraction, Precision, Settings
from rgbz.training.run_folder import RunFolder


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


def run(config: Config) -> None:
    source, out = folders.absolute(config.input), Path(config.out)
    if not source.exists():
        raise UserError(f"input={config.input} does not exist. Give an image, a folder or a video.")
    RunFolder(out).refuse_as_out()
    is_video = source.is_file() and source.suffix.lower() in VIDEO_SUFFIXES
    video = Video(source) if is_video else None
    files = images_in(source) if source.is_dir() else [source]
    usual = "video" if video else "pictures"
    overlays = usual if config.overlays == "auto" else config.overlays

    with importing_torch():  # torch takes seconds to import, so the input is checked first
        from rgbz import hardware
        from rgbz.detector import Detector

    hardware.keep_freed_memory()
    detector = Detector.load(config.checkpoint, config.device, config.precision)
    threshold = detector.threshold if config.score_threshold is None else config.score_threshold
    depths = depth_files(files, video, config.depth, detector.checkpoint)
    shots = video_frames(video, depths) if video else stills(source, files, depths)
    unit, total = ("frame", video.length or None) if video else ("image", len(files))
    tally, objects = Tally(), Counter[str]()
    # To read, and as many to draw. Each holds a few copies of a photo, and one keeps a CPU fed.
    threads = 1 if detector.device.type == "cpu" else 4
    found = detected(detector, shots, threshold, tally, threads)
    if overlays != "none":
        folder = claim(out / "overlays", [*files, *(depth.path for depth in depths if depth)])
        title = source.stem if source.is_file() else source.name
        film = folder / f"{title}.mp4" if overlays == "video" else None
        found = drawn(found, folder, film, config.fps or (video and video.fps) or 30, threads)

    def results() -> Iterator[tuple[int | str, str, Instances]]:
        for shot, each in progress(found, "predicting", total, unit):
            objects.update(each.names)
            yield shot.id, shot.name, each

    with closing(found):
        stream_results(out / "predictions.json", results(), detector.checkpoint.category_ids)

    kinds = ", ".join(f"{count:,} {name}" for name, count in objects.most_common()) or "nothing"
    say(f"In {counted(tally.read, unit)}, at a score of {threshold:.3g} or more: {kinds}.")
    for note in _shortfalls(tally, unit, video, detector.preprocessing.channels == "rgbz"):
        say(f"Note: {note}")
    say(f"Wrote {out}")


def _shortfalls(tally: Tally, unit: str, video: Video | None, uses_depth: bool) -> Iterator[str]:
    from rgbz.detector import NO_DEPTH

    if tally.unreadable:
        yield f"{counted(tally.unreadable, unit)} could not be read, as listed above."
    # Containers round their length, or count a longer sound track in it.
    if video and tally.read + tally.unreadable < 0.95 * video.length - 1:
        yield f"{video.path.name} states {video.length:,} frames, so it may be damaged."
    if uses_depth and tally.without_depth == tally.read:
        yield f"{NO_DEPTH} depth.path= says where the depth maps are."
    elif uses_depth and tally.without_depth:
        yield f"{counted(tally.without_depth, unit)} had no depth, so colour alone was seen."
