"""COCO's twelve figures, scored by hotcoco, and the matches behind them."""

from dataclasses import dataclass

import hotcoco
import numpy as np

from rgbz.metrics.figures import Figures, by_class, defined_mean, figure
from rgbz.metrics.shapes import Shapes, run_lengths, scores_of, xywh
from rgbz.sample import Instances

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
TWELVE = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")


@dataclass(frozen=True)
class Ranking:
    """One class's D detections over a whole split, best first, as COCO matches them.

    Attributes:
        images: int [D], positions in the `Shapes`.
        hits: bool [10, D]: true positives, at each of COCO's IoU thresholds.
        misses: bool [10, D]: false positives. A detection in a crowd is neither.
        truths: int [images], the class's truths in each image.
    """

    images: np.ndarray
    hits: np.ndarray
    misses: np.ndarray
    truths: np.ndarray

    def precision(self) -> np.ndarray:
        """The interpolated precision [101] at each of `RECALLS`, at IoU 0.5."""
        right = self.hits[0].cumsum()
        precision = np.append(right / np.maximum(right + self.misses[0].cumsum(), 1), 0)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return envelope[np.searchsorted(right / max(self.truths.sum(), 1), RECALLS)]


def f1_of_ap_and_ar(ap: float | None, ar: float | None) -> float | None:
    """The harmonic mean that Badruswamy 2018 reports as F1."""
    if ap is None or ar is None:
        return None
    return 2 * ap * ar / (ap + ar) if ap + ar else 0.0


def coco_figures(shapes: Shapes) -> Figures:
    precision, recall = _curves(shapes)
    parts = [precision[..., 0], precision[0, ..., 0], precision[5, ..., 0]]
    parts += [precision[..., size] for size in (1, 2, 3)]
    parts += [recall[..., 0, cap] for cap in (0, 1, 2)]
    parts += [recall[..., size, 2] for size in (1, 2, 3)]
    figures = {
        name: figure(defined_mean(part, None)) for name, part in zip(TWELVE, parts, strict=True)
    }
    figures["F1_AP_AR"] = f1_of_ap_and_ar(figures["AP"], figures["AR100"])
    each = precision[..., 0].mean(axis=1)
    figures |= by_class("AP", shapes.classes, each.mean(axis=0))
    return figures | by_class("AP50", shapes.classes, each[0])


def rankings(shapes: Shapes) -> list[Ranking]:
    """One for each class. From these, AP can be had for any resampling of the images."""
    evaluation = _evaluation(shapes)
    evaluation.params.area_rng = evaluation.params.area_rng[:1]
    evaluation.params.area_rng_lbl = ["all"]
    evaluation.evaluate()
    cells: list[list[dict]] = [[] for _ in shapes.classes]
    for cell in sorted(filter(None, evaluation.eval_imgs), key=lambda cell: cell["image_id"]):
        cells[cell["category_id"] - 1].append(cell)
    return [_ranking(own, len(shapes.records)) for own in cells]


def truth_areas(truth: Instances) -> np.ndarray:
    """float [N], in pixels: as the label file states them, or else each mask's or box's."""
    if truth.areas is not None:
        return truth.areas
    areas = xywh(truth.boxes)[:, 2:].prod(axis=1)
    if truth.has_mask.any():
        areas[truth.has_mask] = hotcoco.mask.area(run_lengths(truth))
    return areas


def _curves(shapes: Shapes) -> tuple[np.ndarray, np.ndarray]:
    """Precision [IoU, recall, class, size] and recall [IoU, class, size, cap]; NaN if no truth."""
    if not any(map(len, shapes.truths)):
        size = len(shapes.classes)
        return np.full((10, 101, size, 4), np.nan), np.full((10, size, 4, 3), np.nan)
    evaluation = _evaluation(shapes)
    evaluation.evaluate()
    evaluation.accumulate()
    curves = evaluation.eval or {}
    precision, recall = np.asarray(curves["precision"])[..., 2], np.asarray(curves["recall"])
    return np.where(precision < 0, np.nan, precision), np.where(recall < 0, np.nan, recall)


def _evaluation(shapes: Shapes) -> hotcoco.COCOeval:
    """Ids count from 1. A detection's size is that of the shape that is being scored."""
    masks = shapes.kind == "mask"
    images = [
        {"id": i, "height": record.size[0], "width": record.size[1]}
        for i, record in enumerate(shapes.records, 1)
    ]
    categories = [{"id": i, "name": name} for i, name in enumerate(shapes.classes, 1)]

    def columns(objects: list[Instances]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            np.repeat(np.arange(len(objects)) + 1, list(map(len, objects))),
            np.concatenate([each.labels for each in objects]) + 1,
            xywh(np.concatenate([each.boxes for each in objects])),
        )

    def segmentation(objects: list[Instances]) -> list | None:
        return [rle for each in objects for rle in run_lengths(each)] if masks else None

    truth = hotcoco.COCO.from_arrays(
        images,
        categories,
        *columns(shapes.truths),
        area=np.concatenate([truth_areas(each) for each in shapes.truths]),
        iscrowd=np.concatenate([each.crowd for each in shapes.truths]),
        segmentation=segmentation(shapes.truths),
    )
    owners, labels, boxes = columns(shapes.found)
    scores = np.concatenate([scores_of(each) for each in shapes.found])
    rles = segmentation(shapes.found)
    found = truth.load_res(np.column_stack([owners, boxes, scores, labels]), segmentation=rles)
    if rles:
        found.update_anns(ids=np.arange(len(rles)) + 1, area=hotcoco.mask.area(rles))
    return hotcoco.COCOeval(truth, found, "segm" if masks else "bbox")


def _ranking(cells: list[dict], images: int) -> Ranking:
    truths = np.zeros(images, np.int64)
    for cell in cells:
        truths[cell["image_id"] - 1] = np.count_nonzero(np.logical_not(cell["gtIgnore"]))
    scores = np.array([score for cell in cells for score in cell["dtScores"]])
    order = np.argsort(-scores, kind="stable")
    owners = np.array([c["image_id"] - 1 for c in cells for _ in c["dtScores"]], np.int64)
    matched, ignored = (
        np.array([[x for cell in cells for x in cell[key][t]] for t in range(10)], bool)[:, order]
        for key in ("dtMatches", "dtIgnore")
    )
    return Ranking(owners[order], matched & ~ignored, ~matched & ~ignored, truths)
