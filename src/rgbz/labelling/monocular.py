"""Depth from colour alone, with a model such as Depth Anything V2 (Yang et al., 2024)."""

import numpy as np
import torch

from rgbz import hardware
from rgbz.errors import UserError
from rgbz.labelling import hub
from rgbz.labelling.settings import LabelSettings

_PREDICTS = {"relative": "inverse", "metric": "distance"}
_FARTHEST = 1000  # times the nearest distance; beyond it lies sky


class DepthEstimator:
    """Always in float32, since a map in bfloat16 has only 8 bits."""

    def __init__(self, settings: LabelSettings) -> None:
        self._device = hardware.pick_device(settings.device)
        model, self._processor = hub.load(settings.maker, "AutoModelForDepthEstimation")
        stated = getattr(model.config, "depth_estimation_type", "")
        self._predicts = settings.predicts or _PREDICTS.get(stated)
        if self._predicts is None:
            raise UserError(
                f"model={settings.maker} does not say what it predicts. Set predicts=distance if "
                "its values are metres, or predicts=inverse if they are larger for nearer things."
            )
        self._model = model.to(self._device)
        hardware.keep_freed_memory()

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """Distances, float32 [H, W], for uint8 [H, W, 3]; 0 where infinite."""
        inputs = self._processor(rgb, input_data_format="channels_last", return_tensors="pt")
        output = self._model(**inputs.to(self._device))
        sizes = {"target_sizes": [rgb.shape[:2]]}
        if self._model.config.model_type == "zoedepth":  # it pads, and must be told what to crop
            sizes["source_sizes"] = sizes["target_sizes"]
        (found,) = self._processor.post_process_depth_estimation(output, **sizes)
        values = found["predicted_depth"].reshape(rgb.shape[:2]).cpu().numpy()
        values = np.nan_to_num(values, posinf=0).clip(min=0)
        return values if self._predicts == "distance" else distances(values)


def distances(inverse: np.ndarray) -> np.ndarray:
    """From inverse depth [H, W] of unknown scale, in units of the median distance."""
    seen = inverse > inverse.max() / _FARTHEST
    depth = np.zeros(inverse.shape, np.float32)
    if seen.any():
        depth[seen] = np.median(inverse[seen]) / inverse[seen]
    return depth
