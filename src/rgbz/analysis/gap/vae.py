"""Dale's variational autoencoder (Dale 2020, 4.2): 128 px pictures to 256 latents and back.

The loss is Dale's. The layers and the optimiser are not: Dale trained for 5,000 epochs on a GPU,
and these give recognisable pictures in minutes on a CPU. The latents are a grid of 8 x 8 cells.
"""

import math
from typing import Any, NamedTuple

import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rgbz import hardware
from rgbz.analysis.gap.muon import EvenMuon
from rgbz.analysis.gap.settings import VaeSettings
from rgbz.analysis.gap.views import SIDE

_GRID = 8
_FIRST_LOG_VARIANCE = -6.0  # or the first steps are spent on outgrowing the noise


class Losses(NamedTuple):
    """Each is [B].

    Attributes:
        loss: SIDE² times the mean cross-entropy, plus the weighted KL term.
        kl: the latents' mean KL divergence from a standard normal.
        excess: the cross-entropy term less the picture's own entropy, so 0 for a perfect copy.
    """

    loss: Tensor
    kl: Tensor
    excess: Tensor


class Vae(pl.LightningModule):
    """Pictures, in and out, are uint8 [B, SIDE, SIDE, 3]."""

    def __init__(self, settings: VaeSettings, precision: hardware.Precision) -> None:
        super().__init__()
        self.settings, self.precision = settings, precision
        fine, coarse = settings.width, 3 * settings.width // 2
        cell = settings.latents // _GRID**2
        self.encoder = nn.Sequential(
            _convolution(3, fine, 8, stride=8),
            _Residual(fine),
            _convolution(fine, coarse, 2, stride=2),
            _Residual(coarse),
            _Residual(coarse),
            _convolution(coarse, 2 * cell, 3, gain=0.5),
        )
        self.decoder = nn.Sequential(
            _convolution(cell, coarse, 3),
            _Residual(coarse),
            _Residual(coarse),
            _convolution(coarse, 4 * fine, 1),
            nn.PixelShuffle(2),
            _Residual(fine),
            _Residual(fine),
            _convolution(fine, 3 * 16, 3, gain=0.3),
            nn.PixelShuffle(4),
        )
        self.to(memory_format=torch.channels_last)

    def encode(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The means and the log variances, each float32 [B, latents]."""
        with hardware.autocast(self.device, self.precision):
            cells = self.encoder(pixels.permute(0, 3, 1, 2) / 64 - 2)
        mean, spread = cells.float().flatten(1).chunk(2, dim=1)
        return mean, spread.clamp(-20, 10) + _FIRST_LOG_VARIANCE

    def decode(self, latents: Tensor) -> Tensor:
        """Logits, float32 [B, 3, SIDE, SIDE]."""
        cells = latents.unflatten(1, (-1, _GRID, _GRID))
        with hardware.autocast(self.device, self.precision):
            half = self.decoder(cells.contiguous(memory_format=torch.channels_last))
        # So few latents hold no detail that the last doubling could lose.
        return F.interpolate(half.float().contiguous(), SIDE, mode="bilinear")

    def draw(self, latents: Tensor) -> Tensor:
        return (self.decode(latents).sigmoid() * 255).round().byte().permute(0, 2, 3, 1)

    def losses(self, pixels: Tensor) -> Losses:
        """Latents are sampled in training, and are the means otherwise."""
        mean, log_variance = self.encode(pixels)
        noise = torch.randn_like(mean) * (log_variance / 2).exp() if self.training else 0
        levels = pixels.permute(0, 3, 1, 2).contiguous() / 255
        each = F.binary_cross_entropy_with_logits(
            self.decode(mean + noise), levels, reduction="none"
        )
        error = SIDE**2 * each.mean(dim=(1, 2, 3))
        kl = (mean.square() + log_variance.exp() - 1 - log_variance).mean(dim=1) / 2
        return Losses(error + self.settings.kl_weight * kl, kl, error - _entropy(pixels))

    def training_step(self, pixels: Tensor) -> dict[str, Tensor]:
        return {name: each.mean() for name, each in self.losses(pixels)._asdict().items()}

    def validation_step(self, pixels: Tensor) -> dict[str, Tensor]:
        return self.training_step(pixels)

    def configure_optimizers(self) -> Any:
        steps = self.settings.steps
        optimiser = EvenMuon(self.parameters(), self.settings.lr, hardware.DTYPES[self.precision])
        warmup = math.ceil(steps / 100)
        rate = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / warmup, 1 - step / steps)
        )
        return [optimiser], [{"scheduler": rate, "interval": "step"}]


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.spread = _convolution(channels, channels, 3)
        self.mix = _convolution(channels, channels, 1, gain=0.1)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.mix(F.silu(self.spread(features)))


def _convolution(before: int, after: int, side: int, stride: int = 1, gain: float = 1) -> nn.Conv2d:
    layer = nn.Conv2d(before, after, side, stride, padding=(side - stride) // 2)
    nn.init.normal_(layer.weight, std=gain / math.sqrt(before * side**2))
    return layer


def _entropy(pixels: Tensor) -> Tensor:
    """[B]: the cross-entropy term of a perfect copy, which is least for black and for white."""
    levels = torch.linspace(0, 1, 256, device=pixels.device)
    counts = torch.stack([picture.flatten().bincount(minlength=256) for picture in pixels])
    return (counts * (torch.special.entr(levels) + torch.special.entr(1 - levels))).sum(dim=1) / 3
