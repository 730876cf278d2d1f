"""DINOv2's space: its class token, which tells what a picture shows without any training here."""

import numpy as np
import torch

from rgbz import hardware
from rgbz.analysis.gap.settings import GapSettings
from rgbz.analysis.gap.views import SIDE
from rgbz.extras import require
from rgbz.labelling import hub


class Dinov2:
    def __init__(self, settings: GapSettings) -> None:
        require("transformers", extra="gap")
        model, processor = hub.load(settings.model, "Dinov2Model", ["dinov2"])
        self.device = hardware.pick_device(settings.device)
        self.dtype = hardware.DTYPES[hardware.pick_precision(settings.precision, self.device)]
        self.model = model.to(self.device, self.dtype).eval()
        self.mean, self.spread = (
            255 * torch.tensor(values, device=self.device)
            for values in (processor.image_mean, processor.image_std)
        )
        spare = SIDE % model.config.patch_size
        self.whole_patches = slice(spare // 2, SIDE - spare + spare // 2)

    @torch.inference_mode()
    def encode(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 [B, SIDE, SIDE, 3] to float32 [B, D]."""
        batch = torch.tensor(pixels[:, self.whole_patches, self.whole_patches], device=self.device)
        batch = ((batch - self.mean) / self.spread).permute(0, 3, 1, 2).to(self.dtype)
        return self.model(pixel_values=batch).pooler_output.float().cpu().numpy()
