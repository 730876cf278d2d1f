"""Untrained checkpoints that nonetheless find things, with scores well apart."""

import numpy as np
import torch

from rgbz.checkpoint import Checkpoint
from rgbz.data.settings import Preprocessing
from tests import miniature

THRESHOLD = 0.59


def checkpoint(
    channels="rgb", size=64, depth_range=None, centred=True, recipe="torchvision", **changes
):
    few = ("recipe.detections=5", "recipe.test_proposals.per_image=16")
    model = miniature.model(channels, recipe, **changes)
    width = f"recipe.width={model.architecture.recipe.width}"
    with torch.no_grad():
        if channels == "rgbz":
            model.backbone.depth_filter.normal_(std=0.05)
        model.rpn.head.cls_logits.weight *= 10
        model.roi_heads.box_predictor.cls_score.weight *= 10
    return Checkpoint(
        architecture=model.architecture.model_copy(
            update={"recipe": miniature.settings(*few, width).recipe}
        ),
        preprocessing=Preprocessing(
            channels=channels, size=size, depth_range=depth_range, depth_centred=centred
        ),
        state_dict=model.state_dict(),
        thresholds={"box": THRESHOLD, "mask": None},
        category_ids={"square": 7, "disc": 90},
    )


def scene(height, width):
    """Colour, and depth in whole millimetres with a slope and holes."""
    made = miniature.sample(height, width, 2)
    rng = np.random.default_rng(0)
    depth = (made.depth * 1000 + rng.uniform(0, 900, (height, width))).astype(np.uint16)
    return made.rgb, depth * (rng.random((height, width)) > 0.1)


def assert_same(found, boxes, labels, scores, masks):
    """Labels count from 0. A class without masks must have empty ones."""
    assert labels.tolist() == found.labels.tolist()
    np.testing.assert_allclose(scores, found.scores, atol=1e-3)
    np.testing.assert_allclose(boxes, found.boxes, atol=0.05)
    for theirs, ours in zip(masks, found.masks, strict=True):
        if ours is None:
            assert not theirs.any()
        else:
            assert (theirs != ours.array()).sum() <= 0.002 * ours.area
