"""Videos, read and written a frame at a time by the FFmpeg inside OpenCV."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from rgbz.errors import UserError
from rgbz.files import replacing
from rgbz.formats.folders import absolute

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".ts", ".wmv"}
    | {".flv", ".3gp", ".ogv", ".gif"}
)
_LONGEST_SIDE = 8190  # MPEG-4's limit


class Video:
    """Iterating gives each frame as uint8 [H, W, 3], turned upright as a player would.

    Attributes:
        fps: frames a second, or None if the file does not say.
        length: the number of frames that the file states. Some formats only estimate it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as capture:
            fps = capture.get(cv2.CAP_PROP_FPS)
            self.fps = fps if 0 < fps <= 1000 else None
            self.length = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))

    def __iter__(self) -> Iterator[np.ndarray]:
        with self._opened() as capture:
            while (bgr := capture.read()[1]) is not None:
                yield cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)

    @contextmanager
    def _opened(self) -> Iterator[cv2.VideoCapture]:
        with _quietly():  # an absolute path, so that FFmpeg cannot take "rtsp:a.mp4" for an address
            capture = cv2.VideoCapture(str(absolute(self.path)), cv2.CAP_FFMPEG)
        try:
            if not capture.isOpened():
                raise UserError(f"{self.path} is damaged, or is not a video that OpenCV can read.")
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            yield capture
        finally:
            capture.release()


@contextmanager
def writing_video(path: Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that adds uint8 [H, W, 3] to an MP4 file.

    The first frame sets the size, and a frame of any other is fitted into it between black bars.
    """
    writer = cv2.VideoWriter()
    size, count = (0, 0), 0

    def add(rgb: np.ndarray) -> None:
        nonlocal size, count
        if not count:
            size = _encodable(*rgb.shape[:2])
            with _quietly():
                writer.open(str(scratch), cv2.CAP_FFMPEG, writer.fourcc(*"mp4v"), fps, size)
            if not writer.isOpened():
                raise UserError(f"Could not write {path} at {fps:g} frames a second.")
        if rgb.shape[1::-1] != size:
            rgb = np.asarray(ImageOps.pad(Image.fromarray(rgb), size))
        writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
        count += 1

    with replacing(absolute(path)) as scratch:
        try:
            yield add
        finally:
            writer.release()
        if not _holds(scratch, count):  # OpenCV does not report a failed write
            raise UserError(f"Could not write {path}. Is the disk full?")


def frame_order(path: Path) -> list[list[str | int]]:
    """A sort key under which 2.png comes before 10.png."""
    parts = (re.split(r"(\d+)", part) for part in path.parts)
    return [[int(run) if i % 2 else run for i, run in enumerate(runs)] for runs in parts]


def _encodable(height: int, width: int) -> tuple[int, int]:
    """The nearest width and height that the codec takes."""
    scale = min(1, _LONGEST_SIDE / max(height, width))
    width, height = (max(2, int(side * scale) // 2 * 2) for side in (width, height))
    return width, height


def _holds(path: Path, frames: int) -> bool:
    try:
        return Video(path).length == frames
    except UserError:
        return False


@contextmanager
def _quietly() -> Iterator[None]:
    """Our own messages say what went wrong."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)
