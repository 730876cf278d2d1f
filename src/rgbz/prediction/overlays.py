"""Drawing detections over their shots, into a folder of pictures or a video."""

from collections.abc import Generator, Iterable
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from rgbz.data.prefetch import prefetched
from rgbz.draw.overlay import overlay
from rgbz.errors import UserError
from rgbz.formats import folders
from rgbz.formats.images import write_image
from rgbz.formats.video import writing_video
from rgbz.prediction.inputs import MARKER, Shot
from rgbz.sample import Instances


def claim(folder: Path, inputs: list[Path]) -> Path:
    """Mark the folder as holding overlays, unless writing there could harm other files."""
    if folder.exists():
        if not (folder / MARKER).exists() and any(folders.listing(folder)):
            raise UserError(f"{folder} holds files that rgbz did not write. Choose another out=.")
        real = folder.resolve()
        if any(file.resolve().is_relative_to(real) for file in inputs):
            raise UserError(f"Overlays would replace the input in {folder}. Choose another out=.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    return folder


def drawn(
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
