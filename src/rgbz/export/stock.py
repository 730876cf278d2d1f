"""A checkpoint as stock torchvision's MaskRCNN: its weights, its arguments, and a card."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from rgbz.checkpoint import Checkpoint, save_tensors
from rgbz.data.batching import MEAN, STD
from rgbz.files import write_json
from rgbz.model import mask_rcnn
from rgbz.model.conversion import to_torchvision
from rgbz.model.settings import STOCK_WIDTH, Architecture

CARD_FORMAT = 2
_STOCK_EPS = 1e-5
_NO_MASK = -10.0  # a logit
_MASK_SCORER = "roi_heads.mask_predictor.mask_fcn_logits"


def write_torchvision(checkpoint: Checkpoint, path: Path) -> list[Path]:
    """Write the state dict, and beside it a JSON file with the same stem."""
    beside = path.with_suffix(".json")
    save_tensors(path, stock_weights(checkpoint))
    how = {"labels": "Label 0 is the background, and label n is classes[n - 1]."}
    write_json(beside, card(checkpoint) | how | _construction(checkpoint), indent=2)
    return [path, beside]


def card(checkpoint: Checkpoint) -> dict[str, Any]:
    """What a user of any export needs to know. It names none of the training data's files."""
    made, seen = checkpoint.architecture, checkpoint.preprocessing
    steps = [
        f"Resize the upright RGB image to a longest side of {seen.size}, rounding the other half "
        "up, with Pillow's antialiased BILINEAR. Divide by 255."
    ]
    centred = seen.channels == "rgbz" and seen.depth_centred and not seen.depth_range
    if seen.channels == "rgbz":
        nearness = "m / (m + z), with m the median of the known z"
        if seen.depth_range:
            nearness = "(far - z) / (far - near), cut to [0, 1], with [near, far] = depth_range"
        steps.append(
            f"Resize depth z, in metres, with NEAREST. The fourth channel is {nearness}; "
            "and 0 where z is missing."
        )
        steps += ["Subtract that channel's mean over the image, and double it."] * centred
    return {
        "rgbz_export_format": CARD_FORMAT,
        "classes": list(made.classes),
        "classes_with_masks": list(made.masked),
        "category_ids": checkpoint.category_ids,
        "threshold": checkpoint.threshold,
        "thresholds": checkpoint.thresholds,
        # Without depth_range, code for format 1 stops, where it would feed uncentred depth.
        **seen.model_dump(mode="json", exclude={"depth_range"} if centred else None),
        "depth_centred": centred,
        "preprocessing": steps,
        "notes": checkpoint.notes,
    }


def stock_model(checkpoint: Checkpoint) -> MaskRCNN:
    how = _construction(checkpoint)
    backbone = resnet_fpn_backbone(backbone_name=how["backbone"], weights=None, trainable_layers=5)
    backbone.body.conv1 = torch.nn.Conv2d(len(checkpoint.preprocessing.channels), 64, 7, 2, 3)
    backbone.body.conv1.bias = None
    anchors = AnchorGenerator(**how["anchors"])
    model = MaskRCNN(backbone, rpn_anchor_generator=anchors, **how["arguments"])
    model.load_state_dict(stock_weights(checkpoint))
    return model.eval().requires_grad_(False)


def stock_weights(checkpoint: Checkpoint) -> dict[str, Tensor]:
    """Right for either of torchvision's norms at its default eps, which no state dict records."""
    made = checkpoint.architecture
    weights = _widened(to_torchvision(checkpoint.model().state_dict()), made)
    for name in [name for name in weights if name.endswith(".running_var")]:
        variance, gain = weights[name], name.replace("running_var", "weight")
        weights[gain] = (
            weights[gain] * ((variance + _STOCK_EPS) / (variance + made.norm_eps)).sqrt()
        )
    # A class that had no masks to learn from gives empty ones, where it would give noise.
    learnt = torch.tensor([True, *(name in made.masked for name in made.classes)])
    weights[f"{_MASK_SCORER}.weight"] = weights[f"{_MASK_SCORER}.weight"] * learnt.view(-1, 1, 1, 1)
    weights[f"{_MASK_SCORER}.bias"] = weights[f"{_MASK_SCORER}.bias"].where(learnt, _NO_MASK)
    return weights


def _widened(weights: dict[str, Tensor], made: Architecture) -> dict[str, Tensor]:
    """The same network at torchvision's width. The channels that it gains are always zero."""
    recipe = made.recipe.model_copy(update={"width": STOCK_WIDTH})
    with torch.device("meta"):
        wide = mask_rcnn.MaskRCNN(made.model_copy(update={"recipe": recipe}))
    padded = {}
    for name, like in to_torchvision(wide.state_dict()).items():
        lacking = [want - has for want, has in zip(like.shape, weights[name].shape, strict=True)]
        padded[name] = F.pad(weights[name], [end for more in lacking[::-1] for end in (0, more)])
    return padded


def _construction(checkpoint: Checkpoint) -> dict[str, Any]:
    made, side = checkpoint.architecture, checkpoint.preprocessing.size
    recipe, channels = made.recipe, len(made.channels)
    return {
        "backbone": made.resnet,
        "anchors": {
            "sizes": [[size] for size in made.anchors.sizes],
            "aspect_ratios": [list(made.anchors.ratios)] * len(made.anchors.sizes),
        },
        "arguments": {
            "num_classes": len(made.classes) + 1,
            # With these equal, torchvision leaves alone an image whose longest side is right.
            "min_size": side,
            "max_size": side,
            "image_mean": list(MEAN[:channels]),
            "image_std": list(STD[:channels]),
            "rpn_pre_nms_top_n_test": recipe.test_proposals.per_level,
            "rpn_post_nms_top_n_test": recipe.test_proposals.per_image,
            "box_score_thresh": recipe.min_score,
            "box_nms_thresh": recipe.nms_threshold,
            "box_detections_per_img": recipe.detections,
        },
    }
