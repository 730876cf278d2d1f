"""Masks from boxes, with SAM 2 (Ravi et al., 2024)."""

import cv2
import numpy as np
import torch

from rgbz import hardware
from rgbz.labelling import hub
from rgbz.labelling.settings import LabelSettings
from rgbz.masks import Mask

# The decoder takes some 40 MB a box, and a photo of a flock may have thousands.
_BOXES_AT_ONCE = 8


class Segmenter:
    def __init__(self, settings: LabelSettings) -> None:
        self._device = hardware.pick_device(settings.device)
        self._precision = hardware.pick_precision(settings.precision, self._device)
        model, self._processor = hub.load(settings.maker, "Sam2Model", ("sam2", "sam2_video"))
        self._model = model.to(self._device)
        hardware.keep_freed_memory()

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, boxes: np.ndarray) -> list[tuple[Mask, float]]:
        """For each box [N, 4] in uint8 [H, W, 3], its mask and the IoU that SAM expects of it."""
        height, width = size = rgb.shape[:2]
        pixels = self._processor(rgb, input_data_format="channels_last", return_tensors="pt")
        pixels = pixels["pixel_values"].to(self._device)
        with hardware.autocast(self._device, self._precision):
            features = self._model.get_image_embeddings(pixels)
        # Prompts stay in float32: bfloat16 would move a box's edges by pixels.
        features = [level.float() for level in features]
        stretch = np.tile(np.divide(pixels.shape[:1:-1], (width, height)), 2)
        found: list[tuple[Mask, float]] = []
        for start in range(0, len(boxes), _BOXES_AT_ONCE):
            some = boxes[start : start + _BOXES_AT_ONCE]
            prompts = torch.tensor(some * stretch, dtype=torch.float32, device=self._device)
            output = self._model(
                image_embeddings=features, input_boxes=prompts[None], multimask_output=False
            )
            logits = output.pred_masks[0, :, 0].cpu().numpy()
            masks = [mask_within(box, own, size) for box, own in zip(some, logits, strict=True)]
            found += zip(masks, output.iou_scores[0, :, 0].tolist(), strict=True)
        return found


def mask_within(box: np.ndarray, logits: np.ndarray, size: tuple[int, int]) -> Mask:
    """Where logits [h, w], stretched over an image of `size`, are positive inside the box.

    Only the box's own pixels are interpolated, so a large photo costs no more than a small one.
    """
    left, top = np.floor(box[:2] + 1e-3).astype(int).tolist()
    right, bottom = np.ceil(box[2:] - 1e-3).astype(int).tolist()
    down, across = np.divide(logits.shape, size)
    to_logits = np.array(
        [[across, 0, (left + 0.5) * across - 0.5], [0, down, (top + 0.5) * down - 0.5]]
    )
    window = cv2.warpAffine(
        logits,
        to_logits,
        (max(right - left, 1), max(bottom - top, 1)),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return Mask.from_crop(window > 0, left, top, size)
