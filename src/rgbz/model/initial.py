"""Putting pretrained weights into a new model, and saying what had to be renewed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from rgbz.errors import UserError
from rgbz.model.conversion import DEPTH_FILTER, STEM, from_torchvision
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.model.pretrained import read_tensors
from rgbz.model.settings import Architecture, Init

IDLE_BLOCKS = "layer3's extra blocks (idle)"

_BODY = "backbone.body."
_DETR_BODY = "model.backbone.conv_encoder.model."
_PREDICTORS = ("roi_heads.box_predictor.", "roi_heads.mask_predictor.mask_fcn_logits.")
_FPN_BIAS = "backbone.fpn.inner_blocks.0.0.bias"
_COCO_OUTPUTS = 91
_RESNET50_BLOCKS = 6  # in layer3, the one stage that is longer in ResNet-101


@dataclass(frozen=True)
class Weights:
    """Tensors under our names: a whole detector's, or a backbone's alone.

    The norms' settings travel with them, since the same tensors mean something else without. So
    do an rgbz checkpoint's caveats, its preprocessing, and the fingerprints of its images.
    """

    file: Path
    state: dict[str, Tensor]
    whole: bool
    classes: tuple[str, ...] = ()
    masked: tuple[str, ...] = ()
    frozen_norm: bool = True
    norm_eps: float = 1e-5
    seen: Sequence[int] = ()
    notes: Sequence[str] = ()
    preprocessing: Mapping[str, Any] = field(default_factory=dict)


def read_weights(file: Path) -> Weights:
    """Weights in rgbz's, torchvision's, DETR's or timm's layout, told apart by their names."""
    stored: Any = read_tensors(file)
    names = stored if isinstance(stored, dict) else {}
    if "rgbz_format" in names:
        was = Architecture.model_validate(stored["architecture"])
        return Weights(
            file,
            stored["state_dict"],
            True,
            was.classes,
            was.masked,
            was.frozen_norm,
            was.norm_eps,
            stored["seen"],
            stored["notes"],
            stored["preprocessing"],
        )
    if STEM in names and (scorer := f"{_PREDICTORS[0]}cls_score.bias") in names:
        # torchvision's COCO model was trained with no epsilon in its norms.
        eps = 0.0 if len(stored[scorer]) == _COCO_OUTPUTS else 1e-5
        return Weights(file, from_torchvision(stored), True, norm_eps=eps)
    for prefix in ("", _DETR_BODY):
        if f"{prefix}conv1.weight" in names:
            state = {
                _BODY + name.removeprefix(prefix): value
                for name, value in stored.items()
                if name.startswith(prefix) and not name.startswith("fc.")
            }
            return Weights(file, state, False)
    raise UserError(
        f"{file} holds no weights that rgbz knows: it takes its own checkpoints, torchvision's "
        "Mask R-CNN, DETR, and timm's or torchvision's ResNets."
    )


def initial_model(
    architecture: Architecture, weights: Weights | None, init: Init
) -> tuple[MaskRCNN, list[str]]:
    """A model to start training from, and the names of the parts that are new in it."""
    if weights is None:
        return MaskRCNN(architecture.model_copy(update={"frozen_norm": False})), ["everything"]
    same_classes = sorted(weights.classes) == sorted(architecture.classes)
    if same_classes:
        weights = _in_order(weights, architecture.classes)
    learnt = {*architecture.masked, *(weights.masked if same_classes else ())}
    inherited = {
        "frozen_norm": weights.frozen_norm,
        "norm_eps": weights.norm_eps,
        "masked": tuple(name for name in architecture.classes if name in learnt),
    }
    if weights.whole and _FPN_BIAS in weights.state:
        width = len(weights.state[_FPN_BIAS])
        inherited["recipe"] = architecture.recipe.model_copy(update={"width": width})
    model = MaskRCNN(architecture.model_copy(update=inherited))

    new: dict[str, tuple[str, ...]] = {}
    if init.random_stem:
        new["first convolution (random)"] = (STEM, DEPTH_FILTER)
        _draw_stem(model)
    elif architecture.channels == "rgbz" and DEPTH_FILTER not in weights.state:
        new["depth filter (zero)"] = (DEPTH_FILTER,)
    if init.name == "r50" and architecture.resnet == "resnet101" and _is_shallow(weights):
        new[IDLE_BLOCKS] = _idle_extra_blocks(model)
    if not weights.whole:
        new["fpn, rpn and RoI heads"] = ("backbone.fpn.", "rpn.", "roi_heads.")
    elif not same_classes:
        new["class, box and mask predictors"] = _PREDICTORS
    _load(model, weights, tuple(prefix for prefixes in new.values() for prefix in prefixes))
    return model, list(new)


def _in_order(weights: Weights, classes: tuple[str, ...]) -> Weights:
    """The same detector, with its predictors' rows in this order of its classes."""
    rows = [0, *(weights.classes.index(name) + 1 for name in classes)]
    moved = {
        name: value.unflatten(0, (len(rows), -1))[rows].flatten(0, 1)
        for name, value in weights.state.items()
        if name.startswith(_PREDICTORS)
    }
    return replace(weights, state=weights.state | moved, classes=classes)


def _is_shallow(weights: Weights) -> bool:
    """Whether these lack the blocks that ResNet-101 adds to ResNet-50."""
    return f"{_BODY}layer3.{_RESNET50_BLOCKS}.conv1.weight" not in weights.state


def _load(model: MaskRCNN, weights: Weights, renewed: tuple[str, ...]) -> None:
    state = {name: value for name, value in weights.state.items() if not name.startswith(renewed)}
    try:
        missing, unexpected = model.load_state_dict(state, strict=False)
        faults = [f"it lacks {name}" for name in missing if not name.startswith(renewed)]
        faults += [f"the model has no {name}" for name in unexpected]
    except RuntimeError as error:
        faults = [line.strip().partition(":")[0] for line in str(error).splitlines()[1:]]
    if faults:
        wanted = model.architecture
        raise UserError(
            f"{weights.file} does not fit a {wanted.resnet} model for {wanted.channels}: "
            f"{faults[0]}. Set backbone, data.channels and anchors.ratios to match it."
        )


def _draw_stem(model: MaskRCNN) -> None:
    """The colour filters of a new model are random already, so only depth's needs drawing."""
    if model.backbone.depth_filter is not None:
        spread = model.backbone.body.conv1.weight.detach().std().item()
        nn.init.normal_(model.backbone.depth_filter, std=spread)


@torch.no_grad()
def _idle_extra_blocks(model: MaskRCNN) -> tuple[str, ...]:
    """Make each extra block pass its input through, while leaving it able to learn."""
    blocks = model.backbone.body.layer3
    for block in blocks[_RESNET50_BLOCKS:]:
        block.conv3.weight.zero_()
        block.bn3.weight.fill_(1)
    return tuple(f"{_BODY}layer3.{n}." for n in range(_RESNET50_BLOCKS, len(blocks)))
