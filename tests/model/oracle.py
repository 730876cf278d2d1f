"""Stock torchvision's MaskRCNN with our weights, and with every count at its own default."""

import torch
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from rgbz.model.conversion import to_torchvision


def stock_twin(model):
    made = model.architecture
    channels = len(made.channels)
    backbone = resnet_fpn_backbone(backbone_name=made.resnet, weights=None, trainable_layers=5)
    backbone.body.conv1 = torch.nn.Conv2d(channels, 64, 7, 2, 3, bias=False)
    twin = MaskRCNN(
        backbone,
        len(made.classes) + 1,
        image_mean=[0.485, 0.456, 0.406, 0.0][:channels],
        image_std=[0.229, 0.224, 0.225, 0.25][:channels],
        rpn_anchor_generator=AnchorGenerator(
            [(s,) for s in made.anchors.sizes], made.anchors.ratios
        ),
    )
    twin.transform.resize = lambda image, target: (image, target)
    twin.load_state_dict(to_torchvision(model.state_dict()))
    return twin


def stock_inputs(samples, channels="rgb"):
    images, targets = [], []
    for sample in samples:
        image = torch.from_numpy(sample.rgb).permute(2, 0, 1) / 255
        if channels == "rgbz":
            depth = torch.from_numpy(sample.depth)
            image = torch.cat([image, (depth.quantile(0.5) / (depth.quantile(0.5) + depth))[None]])
        images.append(image)
        masks = torch.zeros(len(sample.instances), *image.shape[1:], dtype=torch.uint8)
        for row, mask in zip(masks, sample.instances.masks, strict=True):
            row[torch.from_numpy(mask.array())] = 1
        boxes = torch.from_numpy(sample.instances.boxes).float()
        labels = torch.from_numpy(sample.instances.labels) + 1
        targets.append({"boxes": boxes, "labels": labels, "masks": masks})
    return images, targets
