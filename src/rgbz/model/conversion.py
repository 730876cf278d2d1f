"""Weights to and from torchvision's MaskRCNN, which differs from ours in two places only."""

from collections.abc import Mapping

import torch
from torch import Tensor

from rgbz.model.heads import BOX_SIDE

STEM, DEPTH_FILTER = "backbone.body.conv1.weight", "backbone.depth_filter"
_FC6 = "roi_heads.box_head.fc6.weight"


def to_torchvision(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The depth filter joins the first convolution, and the box head reads RoIs channel first."""
    converted = {k: v for k, v in state.items() if not k.endswith("num_batches_tracked")}
    converted[_FC6] = state[_FC6].unflatten(1, (BOX_SIDE**2, -1)).transpose(1, 2).flatten(1)
    if DEPTH_FILTER in state:
        converted[STEM] = torch.cat([state[STEM], converted.pop(DEPTH_FILTER)], 1)
    return {name: value.contiguous() for name, value in converted.items()}


def from_torchvision(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    converted = dict(state)
    converted[_FC6] = state[_FC6].unflatten(1, (-1, BOX_SIDE**2)).transpose(1, 2).flatten(1)
    if state[STEM].shape[1] == 4:
        converted[STEM], converted[DEPTH_FILTER] = state[STEM].split([3, 1], 1)
    return converted
