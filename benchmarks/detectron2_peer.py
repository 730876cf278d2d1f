"""detectron2's training steps on a case that benchmarks/speed.py saved, in a Python of its own.

It prints the time at which each step began, and its peak memory in GB.
"""

import json
import re
import resource
import sys
import time

import torch
from detectron2 import model_zoo
from detectron2.modeling import build_model
from detectron2.structures import BitMasks, Boxes, Instances
from detectron2.utils.events import EventStorage

RENAMES = {
    r"body\.layer(\d)": lambda m: f"bottom_up.res{int(m[1]) + 1}",
    r"body\.": "bottom_up.stem.",
    r"bn(\d)": r"conv\1.norm",
    r"downsample\.0": "shortcut",
    r"downsample\.1": "shortcut.norm",
    r"fpn\.inner_blocks\.(\d)\.0": lambda m: f"fpn_lateral{int(m[1]) + 2}",
    r"fpn\.layer_blocks\.(\d)\.0": lambda m: f"fpn_output{int(m[1]) + 2}",
    r"rpn\.head\.conv\.0\.0": "proposal_generator.rpn_head.conv",
    r"rpn\.head\.cls_logits": "proposal_generator.rpn_head.objectness_logits",
    r"rpn\.head\.bbox_pred": "proposal_generator.rpn_head.anchor_deltas",
    r"box_head\.fc(\d)": lambda m: f"box_head.fc{int(m[1]) - 5}",
    r"mask_head\.(\d)\.0": lambda m: f"mask_head.mask_fcn{int(m[1]) + 1}",
    r"mask_predictor\.conv5_mask": "mask_head.deconv",
    r"mask_predictor\.mask_fcn_logits": "mask_head.predictor",
}


def converted(weights: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """From torchvision's names. detectron2 scores the background last, and never places it."""
    state = {}
    for name, value in weights.items():
        for pattern, replacement in RENAMES.items():
            name = re.sub(pattern, replacement, name)
        if "cls_score" in name:
            value = value.roll(-1, 0)
        state[name] = value[4 if "bbox_pred" in name else int("mask_head.predictor" in name) :]
    return state


def model_for(case: dict) -> torch.nn.Module:
    depth = case["resnet"].removeprefix("resnet")
    config = model_zoo.get_config(f"COCO-InstanceSegmentation/mask_rcnn_R_{depth}_FPN_3x.yaml")
    made = config.MODEL
    made.DEVICE, made.PIXEL_MEAN, made.PIXEL_STD = case["device"], case["mean"], case["std"]
    made.RESNETS.STRIDE_IN_1X1, made.BACKBONE.FREEZE_AT = False, 0
    made.ANCHOR_GENERATOR.SIZES = [[size] for size in case["anchors"]]
    made.ROI_HEADS.NUM_CLASSES = case["classes"]
    made.RPN.POST_NMS_TOPK_TRAIN = 2000
    for head in (made.ROI_BOX_HEAD, made.ROI_MASK_HEAD):
        head.POOLER_TYPE, head.POOLER_SAMPLING_RATIO = "ROIAlign", 2
    model = build_model(config).train()
    model.load_state_dict(converted(case.pop("weights")))
    if case["frozen"]:
        model.backbone.bottom_up.requires_grad_(False)
        model.backbone.bottom_up.stem.requires_grad_(len(case["mean"]) == 4)
    return model


def main() -> None:
    case = torch.load(sys.argv[1])
    model, starts = model_for(case), []
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], case["lr"])
    with EventStorage():
        for images, targets in case["batches"]:
            inputs = [
                {
                    "image": image,
                    "instances": Instances(
                        image.shape[1:],
                        gt_boxes=Boxes(target["boxes"]),
                        gt_classes=target["labels"] - 1,
                        gt_masks=BitMasks(target["masks"]),
                    ),
                }
                for image, target in zip(images, targets, strict=True)
            ]
            starts.append(time.perf_counter())
            if len(starts) < len(case["batches"]):
                optimiser.zero_grad()
                loss = sum(model(inputs).values())
                loss.backward()
                optimiser.step()
                loss.item()  # waits for a GPU
    json.dump([starts, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20], sys.stdout)


if __name__ == "__main__":
    main()
