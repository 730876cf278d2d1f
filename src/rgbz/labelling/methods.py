"""The three ways to label. Each gives a `Made` for an image, to be applied to its record."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from rgbz.formats.depth import write_depth
from rgbz.formats.folders import IMAGE_FOLDERS, fold
from rgbz.formats.pixels import load_sample
from rgbz.formats.shapes import UNNAMED
from rgbz.labelling.outlines import outlines_of
from rgbz.labelling.settings import LabelSettings
from rgbz.masks import Mask
from rgbz.sample import DepthFile, Instances, Record


class MadeMask(NamedTuple):
    """An object's position in its image, its run lengths, and the IoU that its maker expects."""

    position: int
    counts: str
    confidence: float | None = None


@dataclass(slots=True)
class Made:
    """What a method made for one image, as plain data.

    Attributes:
        names: the classes of new objects, which take the place of the old; None if the old stay.
        depth: whether a depth map was written.
        problem: why the image, or some of it, was not labelled.
    """

    masks: list[MadeMask] = field(default_factory=list)
    names: list[str] | None = None
    depth: bool = False
    problem: str | None = None


# Takes a record, and the path at which to write any depth map that it makes.
Method = Callable[[Record, Path], Made]


def has_work(record: Record, settings: LabelSettings) -> bool:
    if settings.using == "boxes":
        return bool(len(_boxes_to_mask(record.instances, settings)))
    return settings.using == "depth" or settings.replace or record.depth is None


def load_method(settings: LabelSettings) -> Method:
    """The method, with its model loaded. Only the two that have a model import torch."""
    if settings.using == "boxes":
        from rgbz.labelling.sam import Segmenter

        return partial(_from_boxes, Segmenter(settings), settings)
    if settings.using == "monocular":
        from rgbz.labelling.monocular import DepthEstimator

        return partial(_from_colour, DepthEstimator(settings))
    return partial(_from_depth, settings)


def applied(made: Made, record: Record, classes: tuple[str, ...], depth_path: Path) -> Record:
    """The record with what was made for it. Its boxes stay as they were drawn."""
    objects = record.instances.relabelled(classes)
    new = {mask.position: Mask(record.size, mask.counts) for mask in made.masks}
    if made.names is not None:
        labels = [classes.index(name) for name in made.names]
        objects = Instances.of(classes, labels, masks=list(new.values()))
    elif new:
        masks = tuple(new.get(i, old) for i, old in enumerate(objects.masks))
        areas = objects.areas
        if areas is not None:  # a file of boxes states the boxes' areas
            areas = np.array([new[i].area if i in new else old for i, old in enumerate(areas)])
        objects = replace(objects, masks=masks, areas=areas)
    depth = DepthFile(depth_path) if made.depth else record.depth
    return replace(record, instances=objects, depth=depth)


def _boxes_to_mask(objects: Instances, settings: LabelSettings) -> np.ndarray:
    """Positions. A crowd's box holds many objects, and SAM would pick out one."""
    return np.flatnonzero(~objects.crowd & (settings.replace | ~objects.has_mask))


def _from_boxes(segment: Callable, settings: LabelSettings, record: Record, _: Path) -> Made:
    positions = _boxes_to_mask(record.instances, settings)
    found = segment(load_sample(record, depth=False).rgb, record.instances.boxes[positions])
    masks = [
        MadeMask(position, mask.rle["counts"], round(confidence, 3))
        for position, (mask, confidence) in zip(positions.tolist(), found, strict=True)
        if mask.area
    ]
    missed = len(masks) < len(positions)
    return Made(masks, problem="box in which SAM found nothing" if missed else None)


def _from_colour(estimate: Callable, record: Record, depth_path: Path) -> Made:
    depth = estimate(load_sample(record, depth=False).rgb)
    if not depth.any():
        return Made(problem="image in which the model found no depth")
    write_depth(depth_path, depth)
    return Made(depth=True)


def _from_depth(settings: LabelSettings, record: Record, _: Path) -> Made:
    if record.depth is None:
        return Made(problem="no depth to outline")
    masks = outlines_of(record, settings.sensitivity)
    if masks is None:
        return Made(problem="depth without an empty or even backdrop")
    if len(masks) < len(record.instances):
        return Made(problem="fewer outlines than labelled objects")
    return Made(
        [MadeMask(position, mask.rle["counts"]) for position, mask in enumerate(masks)],
        [_class_of(mask, record, settings.class_name) for mask in masks],
    )


def _class_of(mask: Mask, record: Record, wanted: str | None) -> str:
    """As wanted; otherwise that of the old label whose box is most like the mask's."""
    if wanted == "folder":
        folders = PurePosixPath(record.name).parent.parts or record.image.parent.parts
        return next((name for name in folders[::-1] if fold(name) not in IMAGE_FOLDERS), UNNAMED)
    if wanted or not len(record.instances):
        return wanted or UNNAMED
    return record.instances.names[np.abs(record.instances.boxes - mask.box).sum(1).argmin()]
