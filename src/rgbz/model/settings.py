"""The keys that shape the model and say where its weights come from."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from rgbz.settings import Fraction, Settings

Policy = Literal["heads", "stage5", "stage4", "none", "mask"]
ResNet = Literal["resnet18", "resnet34", "resnet50", "resnet101"]
STOCK_WIDTH = 256


class Anchors(Settings):
    sizes: Annotated[tuple[PositiveInt, ...], Field(min_length=5, max_length=5)]
    ratios: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)]


class Proposals(Settings):
    per_level: PositiveInt
    per_image: PositiveInt


class Recipe(Settings):
    width: Annotated[int, Field(ge=8, le=STOCK_WIDTH)] = STOCK_WIDTH  # format 1 has no other
    anchor_samples: PositiveInt
    rois: PositiveInt
    positive_share: Fraction
    shaken_truths: NonNegativeInt
    mask_rois: PositiveInt
    centred_masks: bool
    train_proposals: Proposals
    test_proposals: Proposals
    min_score: Fraction
    nms_threshold: Fraction
    detections: PositiveInt


class Architecture(Settings):
    """All that is needed to rebuild a model around its stored weights.

    Attributes:
        masked: the classes that had masks to learn from. The others predict none.
        frozen_norm: whether the backbone's BatchNorm layers keep their pretrained values.
    """

    resnet: ResNet
    channels: Literal["rgb", "rgbz"]
    classes: tuple[str, ...]
    masked: tuple[str, ...]
    anchors: Anchors
    recipe: Recipe
    frozen_norm: bool = True
    norm_eps: NonNegativeFloat = 1e-5


class Backbone(Settings):
    resnet: ResNet


class Init(Settings):
    name: Literal["imagenet", "coco_backbone", "coco", "r50", "random"]
    path: str | None
    random_stem: bool
    backbone_lr: NonNegativeFloat
