"""A model's optimiser: which weights get which rate, decay and kind of step."""

from typing import Any

import torch

from rgbz.model.freezing import parts
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.training.muon import Muon
from rgbz.training.settings import RunSettings


def optimiser_for(model: MaskRCNN, settings: RunSettings, precision: str) -> torch.optim.Optimizer:
    """Each group has a `peak` rate, of which the schedule sets a share before every step."""
    chosen, groups = settings.optimiser, _groups(model, settings)
    if chosen.name == "sgd":
        # Fused, it fails on a weight whose first gradient comes late, as the mask head's may.
        return torch.optim.SGD(groups, momentum=chosen.momentum)
    # A fused step unscales float16 gradients itself, too late for clipping them.
    fused = precision != "16-mixed"
    if chosen.name == "adamw":
        return torch.optim.AdamW(groups, betas=(chosen.momentum, 0.999), fused=fused)
    # float16 has too little range for the squares that orthogonalising takes.
    dtype = torch.bfloat16 if precision == "bf16-mixed" else torch.float32
    return Muon(groups, chosen.momentum, fused, dtype)


def _groups(model: MaskRCNN, settings: RunSettings) -> list[dict[str, Any]]:
    chosen, heads = settings.optimiser, model.roi_heads
    outputs = (
        *(model.rpn.head.cls_logits, model.rpn.head.bbox_pred),
        *(heads.box_predictor, heads.mask_predictor.mask_fcn_logits),
    )
    last = {weight for layer in outputs for weight in layer.parameters()}
    groups: dict[tuple[float, bool, bool], list[torch.Tensor]] = {}
    for name, weights in parts(model).items():
        factor, pretrained = 1.0, True
        if name == "depth filter":
            factor = chosen.depth_lr
        elif name.startswith(("stem", "layer")):
            factor = settings.init.backbone_lr
        else:
            pretrained = False
        for weight in (weight for weight in weights if weight.requires_grad):
            matrix = weight.dim() > 1  # biases and norms are not decayed
            hidden = matrix and not pretrained and weight not in last
            groups.setdefault((factor, matrix, hidden), []).append(weight)
    return [
        {
            "params": weights,
            "peak": chosen.lr * factor,
            "weight_decay": chosen.weight_decay * matrix,
            "orthogonal": hidden,
        }
        for (factor, matrix, hidden), weights in groups.items()
    ]
