"""A timm ResNet under torchvision's feature pyramid, for colour or for colour and depth."""

from typing import Any, cast

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops.feature_pyramid_network import FeaturePyramidNetwork, LastLevelMaxPool

from rgbz.model.settings import Architecture

WIDTH = 256
STAGES = ("layer1", "layer2", "layer3", "layer4")
_SPREAD = 0.5  # so that the four stages sum to about 1 in the finest map


class Leveller(nn.Module):
    """A fixed gain and shift between a stage and the pyramid. Export folds it into the next layer.

    Pretrained stages differ in scale up to tenfold, the most telling being the faintest, and a new
    pyramid would spend hundreds of steps making up for that.
    """

    gain: Tensor
    shift: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("gain", torch.ones(channels, 1, 1))
        self.register_buffer("shift", torch.zeros(channels, 1, 1))

    def calibrate(self, x: Tensor) -> None:
        """Centre each channel of activations like x [B, C, h, w], and give them a usual spread."""
        variance, mean = torch.var_mean(x, (0, 2, 3))
        self.gain.fill_(_SPREAD / (variance.mean().sqrt() + 1e-6))
        self.shift.copy_(-mean[:, None, None] * self.gain)

    def forward(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.shift.to(x.dtype), x, self.gain.to(x.dtype))


class Backbone(nn.Module):
    """Pixels [B, 3 or 4, H, W] to five maps of 256 channels, at strides 4 to 64.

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
        self.levellers = nn.ModuleList(map(Leveller, widths))
        self.fpn = FeaturePyramidNetwork(widths, WIDTH, LastLevelMaxPool())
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

    @torch.no_grad()
    def calibrate(self, pixels: Tensor) -> None:
        """Set the levellers from some training images, before a new pyramid starts to learn."""
        maps = self.stages(pixels)
        for name, leveller in zip(STAGES, self.levellers, strict=True):
            cast(Leveller, leveller).calibrate(maps[name])

    def forward(self, pixels: Tensor) -> list[Tensor]:
        maps = self.stages(pixels)
        levelled = {
            name: level(maps[name]) for name, level in zip(STAGES, self.levellers, strict=True)
        }
        return list(self.fpn(levelled).values())
