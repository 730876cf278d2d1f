"""Weights to and from torchvision's MaskRCNN, which differs from ours in three places only."""

from collections.abc import Mapping

import torch
from torch import Tensor

from rgbz.model.backbone import STAGES, WIDTH

STEM, DEPTH_FILTER = "backbone.body.conv1.weight", "backbone.depth_filter"
LEVELLERS = "backbone.levellers."
_FC6 = "roi_heads.box_head.fc6.weight"


def to_torchvision(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The depth filter joins the first convolution, and each leveller the convolution after it."""
    converted = {k: v for k, v in state.items() if not k.endswith("num_batches_tracked")}
    converted[_FC6] = state[_FC6].unflatten(1, (-1, WIDTH)).transpose(1, 2).flatten(1)
    if DEPTH_FILTER in state:
        converted[STEM] = torch.cat([state[STEM], converted.pop(DEPTH_FILTER)], 1)
    for stage in range(len(STAGES)):
        gain, shift = (converted.pop(f"{LEVELLERS}{stage}.{part}") for part in ("gain", "shift"))
        weight, bias = (
            f"backbone.fpn.inner_blocks.{stage}.0.{part}" for part in ("weight", "bias")
        )
        converted[bias] = state[bias] + (state[weight] * shift).sum((1, 2, 3))
        converted[weight] = state[weight] * gain
    return {name: value.contiguous() for name, value in converted.items()}


def from_torchvision(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """It has no levellers: a new model's, which change nothing, are the right ones."""
    converted = dict(state)
    converted[_FC6] = state[_FC6].unflatten(1, (WIDTH, -1)).transpose(1, 2).flatten(1)
    if state[STEM].shape[1] == 4:
        converted[STEM], converted[DEPTH_FILTER] = state[STEM].split([3, 1], 1)
    return converted
