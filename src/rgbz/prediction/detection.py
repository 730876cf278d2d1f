"""Detecting in a stream of shots, past any that cannot be read."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rgbz.console import say
from rgbz.data.frames import Frame
from rgbz.data.prefetch import prefetched
from rgbz.errors import UserError
from rgbz.formats.depth import KindNeededError, read_depth
from rgbz.prediction.inputs import Shot
from rgbz.sample import Instances, Sample

if TYPE_CHECKING:
    from rgbz.detector import Detector


@dataclass
class Tally:
    read: int = 0
    unreadable: int = 0
    without_depth: int = 0


def detected(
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
