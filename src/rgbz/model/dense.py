"""A fully connected layer by the quickest route."""

import torch
from torch import Tensor
from torch.nn import functional as F


def dense(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """x [N, K] times weight [D, K], or a convolution's weight [D, C, h, w] over x [N, h w C]."""
    if weight.dim() == 4:
        weight = weight.permute(0, 2, 3, 1).flatten(1)  # a view, as weights are channels last
    if x.device.type != "cpu" or torch.is_autocast_enabled("cpu") or not len(x):
        return F.linear(x, weight, bias)
    # In float32 a matrix product goes to MKL, which runs at half speed on AMD processors, while a
    # 1 x 1 convolution goes to oneDNN.
    y = F.conv2d(x[None, :, None].permute(0, 3, 1, 2), weight[:, None, None].movedim(3, 1), bias)
    return y.permute(0, 2, 3, 1).flatten(0, 2)
