"""Rendering one take and saving its images, depth and labels."""

from pathlib import Path

from rgbz.formats.depth import write_depth
from rgbz.formats.images import read_header, write_image
from rgbz.masks import Mask
from rgbz.synth import folder
from rgbz.synth.backgrounds import Panorama
from rgbz.synth.job import Job, Take
from rgbz.synth.photos import read_panorama
from rgbz.synth.rig import rig_frames
from rgbz.synth.scene import Render
from rgbz.synth.sensor import sensed
from rgbz.synth.world_frames import world_frames

_SENSOR = 9


def check_assets(job: Job) -> None:
    """Open the user's files, so that a bad one is named now and not when it is first drawn."""
    job.catalogue.check()
    for picture in job.pictures:
        (read_panorama if isinstance(picture, Panorama) else read_header)(picture.path)


def save_take(job: Job, take: Take, out: Path) -> None:
    frames = (rig_frames if job.settings.scene == "rig" else world_frames)(job, take)
    labels = []
    for number, frame in enumerate(frames, take.first + take.frames.start):
        depth = frame.depth
        if job.settings.stand_in:
            depth = sensed(depth, job.rng(_SENSOR, number))
        write_image(folder.image_path(out, number), frame.rgb)
        write_depth(folder.depth_path(out, number), depth)
        labels.append(_labels(frame))
    folder.write_labels(out, take, labels)


def _labels(frame: Render) -> folder.Labels:
    """A mask for each named object of which any pixel can be seen."""
    masks = [
        (name, Mask.from_array(frame.ids == number))
        for number, name in enumerate(frame.names, 1)
        if name is not None
    ]
    return frame.ids.shape, [(name, mask.rle["counts"]) for name, mask in masks if mask.area]
