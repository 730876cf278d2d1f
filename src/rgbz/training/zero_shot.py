"""torchvision's COCO Mask R-CNN as a checkpoint, to be scored on data that it never trained on."""

from dataclasses import replace

from torchvision.models.detection import MaskRCNN_ResNet50_FPN_Weights

from rgbz.checkpoint import Checkpoint
from rgbz.errors import UserError
from rgbz.model.initial import initial_model, read_weights
from rgbz.model.pretrained import locate
from rgbz.model.settings import Architecture
from rgbz.training.settings import RunSettings

_PUBLISHED = MaskRCNN_ResNet50_FPN_Weights.COCO_V1
_NAMES = _PUBLISHED.meta["categories"]
# The model has an output for each id up to 90, of which COCO uses 80.
CLASSES = tuple(
    f"unused id {n}" if _NAMES[n] == "N/A" else _NAMES[n] for n in range(1, len(_NAMES))
)


def coco_checkpoint(settings: RunSettings) -> Checkpoint:
    """The model that a run with these settings would start from, but with COCO's own predictors."""
    try:
        file = locate(settings.init, settings.backbone.resnet)
    except UserError as error:  # its advice is on other weights to train from
        raise UserError(
            f"Could not download {_PUBLISHED.url}. Give a copy as init.path=, or any other "
            "detector's results as predictions=."
        ) from error
    assert file is not None
    weights = read_weights(file)
    if not weights.whole or weights.classes:
        raise UserError(
            f"{file} is not torchvision's COCO Mask R-CNN. Give a run of rgbz's as checkpoint=, "
            "and any other detector's results as predictions=."
        )
    architecture = Architecture(
        resnet=settings.backbone.resnet,
        channels="rgb",
        classes=CLASSES,
        masked=CLASSES,
        anchors=settings.anchors,
        recipe=settings.recipe,
    )
    model, _ = initial_model(architecture, replace(weights, classes=CLASSES), settings.init)
    return Checkpoint(
        architecture=model.architecture,
        preprocessing=settings.data.preprocessing,
        state_dict=model.state_dict(),
        category_ids={name: number for number, name in enumerate(CLASSES, 1)},
        config=settings.model_dump(mode="json"),
    )
