"""A timm ResNet under torchvision's feature pyramid, for colour or for colour and depth."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops.feature_pyramid_network import FeaturePyramidNetwork, LastLevelMaxPool

from rgbz.model.settings import Architecture

STAGES = ("layer1", "layer2", "layer3", "layer4")


class Backbone(nn.Module):
    """Pixels [B, 3 or 4, H, W] to five maps of `recipe.width` channels, at strides 4 to 64.

    The fourth channel has a filter of its own, `depth_filter`, whose response is added to the
    colour filters'. It starts at zero, so the pretrained network is undisturbed, and it can train
    while they stay frozen.
    """

    body: Any  # timm's ResNet

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        # A zeroed last norm would leave a frozen block dead for good.
        self.body = timm.create_model(
            architecture.resnet, num_classes=0, zero_init_last=not architecture.frozen_norm
        )
        for norm in self.norms():
            norm.eps = architecture.norm_eps
        widths = [stage["num_chs"] for stage in self.body.feature_info if stage["module"] in STAGES]
        self.fpn = FeaturePyramidNetwork(widths, architecture.recipe.width, LastLevelMaxPool())
        self.depth_filter = None
        if architecture.channels == "rgbz":
            self.depth_filter = nn.Parameter(torch.zeros_like(self.body.conv1.weight[:, :1]))

    def norms(self) -> list[nn.BatchNorm2d]:
        return [module for module in self.body.modules() if isinstance(module, nn.BatchNorm2d)]

    def train(self, mode: bool = True) -> "Backbone":
        """A norm whose weights are frozen keeps its statistics too."""
        super().train(mode)
        for norm in self.norms():
            norm.train(mode and norm.weight.requires_grad)
        return self

    def stages(self, pixels: Tensor) -> dict[str, Tensor]:
        """The activations after the stem and after each of the four stages."""
        body = self.body
        x = body.conv1(pixels[:, :3].contiguous(memory_format=torch.channels_last))
        if self.depth_filter is not None:
            depth = pixels[:, 3:].contiguous(memory_format=torch.channels_last)
            x = x + F.conv2d(depth, self.depth_filter, None, body.conv1.stride, body.conv1.padding)
        maps = {"stem": body.act1(body.bn1(x))}
        x = body.maxpool(maps["stem"])
        for name in STAGES:
            maps[name] = x = getattr(body, name)(x)
        return maps

    def forward(self, pixels: Tensor) -> list[Tensor]:
        maps = self.stages(pixels)
        return list(self.fpn({name: maps[name] for name in STAGES}).values())
