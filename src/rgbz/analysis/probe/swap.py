"""When an image has another's depth, do its detections follow the colour or the depth?

Each measure is taken for one side, colour or depth, against the other, and has two controls:

- chance: the same detections, with an unrelated image's objects in place of that side's. This
  allows for objects that tend to lie in the same place, for common classes, and for a model that
  the swap merely confuses.
- unswapped: the detections in the other side's intact image, which this side has never touched.
  A model that ignores this side scores exactly that.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from PIL import Image

from rgbz.analysis.probe.pairing import Pairing
from rgbz.masks import Mask
from rgbz.metrics.intervals import Interval
from rgbz.metrics.resampling import Resampling, resampled_ratio
from rgbz.metrics.shapes import Kind, Shapes
from rgbz.sample import Instances, Record

CONTROLS = ("chance", "unswapped")
LEAST_IOU = 0.5


@dataclass(frozen=True)
class Measure:
    """`hits` of `total`. `controls` has each control's rate, and `excess` the rate less that."""

    hits: int
    total: int
    rate: Interval
    controls: dict[str, Interval]
    excess: dict[str, Interval]

    @property
    def beats_chance(self) -> bool:
        return all(name in self.excess and self.excess[name].sign > 0 for name in CONTROLS)


@dataclass(frozen=True)
class Swap:
    """The measures that are defined, by name, on one `kind` of shape.

    - shape_follows_SIDE: the share of that side's objects that are outlined. A detection outlines
      the object of either side that it overlaps most, if their IoU is at least `LEAST_IOU`.
    - class_follows_SIDE: the share of detections that have the class of that side's nearest
      object, among those whose nearest objects on the two sides differ in class.
    - hybrid: the share of those same detections that outline an object of the depth's and have
      the class of the colour's. It has no controls.
    - nothing_found: the share of images with objects in which nothing is detected.
    """

    kind: Kind
    measures: dict[str, Measure]


def measure_swap(
    records: Sequence[Record],
    intact: Sequence[Instances],
    swapped: Sequence[Instances],
    pairing: Pairing,
) -> Swap:
    """`intact` and `swapped` hold each record's sure detections. Crowds are not objects."""
    objects = [record.instances[~record.instances.crowd] for record in records]
    masked = all(each.has_mask.all() for each in (*objects, *intact, *swapped))
    kind: Kind = "mask" if masked else "box"

    counts: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros((len(records), 2)))
    for i, (record, donor) in enumerate(zip(records, pairing.donors, strict=True)):
        colour, size = objects[i], record.size
        depth, donors_own = (
            stretched(each[donor], records[donor].size, size) for each in (objects, intact)
        )
        decoys = [stretched(objects[k], records[k].size, size) for k in pairing.decoys[i]]
        sides = {"colour": (colour, depth, donors_own), "depth": (depth, colour, intact[i])}
        for side, (mine, rival, untouched) in sides.items():
            cases = [("swapped", swapped[i], mine), ("unswapped", untouched, mine)]
            for case, found, target in cases + [("chance", swapped[i], d) for d in decoys]:
                near = (_Nearest.of(kind, record, found, each) for each in (target, rival))
                for name, count in _followed(found, *near).items():
                    counts[f"{name}_follows_{side}", case][i] += count
        near = (_Nearest.of(kind, record, swapped[i], each) for each in (colour, depth))
        counts["hybrid", "swapped"][i] = _hybrids(swapped[i], *near)
        for case, found in (("swapped", swapped[i]), ("unswapped", intact[i])):
            counts["nothing_found", case][i] = (not len(found), 1) if len(colour) else (0, 0)

    draws = Resampling.of(pairing.regrouped(records))
    names = [f"{a}_follows_{b}" for a, b in product(("shape", "class"), ("colour", "depth"))]
    measures = {
        name: _measure({case: c for (own, case), c in counts.items() if own == name}, draws)
        for name in (*names, "hybrid", "nothing_found")
    }
    return Swap(kind, {name: each for name, each in measures.items() if each})


def stretched(objects: Instances, size: tuple[int, int], to: tuple[int, int]) -> Instances:
    """The objects of an image of `size`, once that is stretched `to` another height and width."""
    if size == to:
        return objects

    def moved(mask: Mask) -> Mask:
        pixels = Image.fromarray(mask.array()).resize(to[::-1], Image.Resampling.NEAREST)
        return Mask.from_array(np.asarray(pixels))

    return replace(
        objects,
        boxes=objects.boxes * np.tile(np.divide(to, size)[::-1], 2),
        masks=tuple(mask and moved(mask) for mask in objects.masks),
        areas=None,
    )


@dataclass(frozen=True)
class _Nearest:
    """For each of D detections, the one of `count` objects that it overlaps most or lies nearest.

    `positions`, `iou` and `names` are [D]. With no objects, they are -1, 0 and None.
    """

    count: int
    positions: np.ndarray
    iou: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, kind: Kind, record: Record, found: Instances, objects: Instances) -> "_Nearest":
        if not len(objects):
            return cls(0, np.full(len(found), -1), np.zeros(len(found)), np.full(len(found), None))
        iou = Shapes(kind, (), [record], [objects], [found]).overlaps[0].iou
        mine, theirs = ((each.boxes[:, :2] + each.boxes[:, 2:]) / 2 for each in (found, objects))
        distance = np.linalg.norm(mine[:, None] - theirs, axis=2)
        positions = np.where(iou > 0, iou, -distance).argmax(axis=1)
        names = np.array(objects.names, object)[positions]
        return cls(len(objects), positions, iou.max(axis=1), names)

    def outlined(self, rival: "_Nearest") -> np.ndarray:
        """bool [D]. A detection that fits both sides equally outlines neither."""
        return (self.iou >= LEAST_IOU) & (self.iou > rival.iou)

    def telling(self, rival: "_Nearest") -> np.ndarray:
        """bool [D]: the detections for which the two sides suggest different classes."""
        return (self.names != rival.names) & bool(self.count and rival.count)

    def agrees(self, found: Instances) -> np.ndarray:
        return self.names == np.array(found.names, object)


def _followed(found: Instances, mine: _Nearest, rival: _Nearest) -> dict[str, tuple[int, int]]:
    """The hits and the total, for the shape and for the class."""
    telling = mine.telling(rival)
    return {
        "shape": (len(set(mine.positions[mine.outlined(rival)])), mine.count),
        "class": ((telling & mine.agrees(found)).sum(), telling.sum()),
    }


def _hybrids(found: Instances, colour: _Nearest, depth: _Nearest) -> tuple[int, int]:
    telling = colour.telling(depth)
    return (telling & colour.agrees(found) & depth.outlined(colour)).sum(), telling.sum()


def _measure(counts: dict[str, np.ndarray], draws: Resampling) -> Measure | None:
    """From each case's hits and totals [images, 2]."""
    rates = {case: resampled_ratio(c[:, 0], c[:, 1], draws.weights) for case, c in counts.items()}
    own = rates.pop("swapped")
    if (rate := draws.interval(own)) is None:
        return None
    hits, total = counts["swapped"].sum(axis=0).astype(int).tolist()
    controls = {name: i.clipped() for name, each in rates.items() if (i := draws.interval(each))}
    excess = {
        name: i.clipped(-1) for name, each in rates.items() if (i := draws.interval(own - each))
    }
    return Measure(hits, total, rate.clipped(), controls, excess)
