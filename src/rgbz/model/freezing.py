"""Which weights train under each freeze policy."""

from torch import nn

from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.model.settings import Policy

_HEADS = ("fpn", "rpn", "box head", "mask head")
_TRAINED: dict[Policy, tuple[str, ...]] = {
    "mask": ("mask head",),
    "heads": _HEADS,
    "stage5": ("layer4", *_HEADS),
    "stage4": ("layer3", "layer4", *_HEADS),
    "none": ("stem", "layer1", "layer2", "layer3", "layer4", *_HEADS),
}


def parts(model: MaskRCNN) -> dict[str, list[nn.Parameter]]:
    """Every parameter, under the name of the part that it belongs to, from input to output."""
    body, heads = model.backbone.body, model.roi_heads
    modules: dict[str, list[nn.Module]] = {
        "stem": [body.conv1, body.bn1],
        **{f"layer{n}": [getattr(body, f"layer{n}")] for n in range(1, 5)},
        "fpn": [model.backbone.fpn],
        "rpn": [model.rpn],
        "box head": [heads.box_head, heads.box_predictor],
        "mask head": [heads.mask_head, heads.mask_predictor],
    }
    named = {name: [p for m in group for p in m.parameters()] for name, group in modules.items()}
    depth = model.backbone.depth_filter
    return named if depth is None else {"depth filter": [depth], **named}


def freeze(model: MaskRCNN, policy: Policy, depth_filter: bool = True) -> None:
    """Let just the parts that the policy names train.

    The depth filter trains with the detector's heads, unless `depth_filter` is false: then it is
    part of the stem, as in Dale. Pretrained norms stay frozen everywhere, since a few images a
    batch give poor statistics.
    """
    trained = set(_TRAINED[policy])
    if ("rpn" if depth_filter else "stem") in trained:
        trained.add("depth filter")
    for name, parameters in parts(model).items():
        for parameter in parameters:
            parameter.requires_grad_(name in trained)
    if model.architecture.frozen_norm:
        for norm in model.backbone.norms():
            norm.requires_grad_(False)
    model.train(model.training)
