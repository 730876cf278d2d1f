"""Choosing a model's NMS and score thresholds together, on validation images."""

from collections.abc import Sequence
from typing import Any

import torch
from torchvision.ops import batched_nms

from rgbz.checkpoint import Checkpoint
from rgbz.detector import Detector
from rgbz.errors import UserError
from rgbz.metrics.coco import coco_figures
from rgbz.metrics.f1 import best_threshold, f1_figures
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.shapes import Shapes
from rgbz.sample import Instances, Record
from rgbz.training.testing import detect_on

_NMS_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


def tune(
    detector: Detector,
    records: Sequence[Record],
    classes: tuple[str, ...],
    settings: MetricSettings,
) -> tuple[Checkpoint, list[dict[str, Any]]]:
    """The checkpoint with the thresholds of the best box F1, and a row for each NMS threshold.

    One pass gives every box before suppression, from which each threshold's detections follow.
    Masks are dear, so they are drawn in a second pass, for the winner alone.
    """
    checkpoint = detector.checkpoint
    recipe = checkpoint.architecture.recipe
    if not any(set(r.instances[~r.instances.crowd].names) & set(detector.classes) for r in records):
        raise UserError(
            "The validation images hold nothing that the model knows, so there is nothing to tune "
            "on. data.real.rename matches classes up."
        )

    def detections(changed: Checkpoint, what: str) -> list[Instances]:
        return detect_on(Detector(changed, str(detector.device), detector.precision), records, what)

    every = recipe.test_proposals.per_image * len(detector.classes)
    loose = _with_recipe(checkpoint, nms_threshold=1.0, detections=every)
    loose.architecture = loose.architecture.model_copy(update={"masked": ()})
    candidates = detections(loose, "tuning")
    rows = []
    for iou in sorted({*_NMS_THRESHOLDS, recipe.nms_threshold}):
        found = [suppressed(each, iou)[: recipe.detections] for each in candidates]
        rows.append(
            {"nms_threshold": iou, **_at_best(Shapes.of("box", records, found, classes), settings)}
        )
    # Between equals, the less that changes the better.
    best = max(
        rows, key=lambda r: (round(r["F1"], 9), -abs(r["nms_threshold"] - recipe.nms_threshold))
    )

    tuned = _with_recipe(checkpoint, nms_threshold=best["nms_threshold"])
    tuned.thresholds = {"box": best["score_threshold"], "mask": None}
    if checkpoint.architecture.masked and any(r.instances.has_mask.any() for r in records):
        masks = Shapes.of("mask", records, detections(tuned, "tuning masks"), classes)
        tuned.thresholds["mask"] = best_threshold(masks, settings)
    return tuned, rows


def suppressed(found: Instances, iou: float) -> Instances:
    """What is left, best first, once each class's overlapping detections are thinned."""
    columns = (torch.from_numpy(each) for each in (found.boxes, found.scores, found.labels))
    return found[batched_nms(*columns, iou).sort().values.numpy()]


def _at_best(boxes: Shapes, settings: MetricSettings) -> dict[str, Any]:
    least, coco = best_threshold(boxes, settings), coco_figures(boxes)
    f1 = f1_figures(boxes, settings, least)["F1_tuned"]
    return {"score_threshold": least, "F1": f1, "AP50": coco["AP50"], "AP": coco["AP"]}


def _with_recipe(checkpoint: Checkpoint, **changes: float) -> Checkpoint:
    made = checkpoint.architecture
    made = made.model_copy(update={"recipe": made.recipe.model_copy(update=changes)})
    return checkpoint.model_copy(update={"architecture": made})
