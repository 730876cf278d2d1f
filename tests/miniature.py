"""Tiny models, frames and data sets, for tests to share."""

import json
from functools import cache

import numpy as np
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from PIL import Image

from rgbz.cli import CONF
from rgbz.commands.train import Config
from rgbz.data.batching import collate
from rgbz.data.frames import Frame
from rgbz.data.settings import Preprocessing
from rgbz.masks import Mask
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.model.settings import Architecture
from rgbz.sample import Instances, Sample

CLASSES = ("square", "disc")
QUICK = [
    "data=rgbz_real",
    "backbone=r18",
    "init=random",
    "freeze=none",
    "data.size=64",
    "data.batch_size=2",
    "recipe.rois=16",
    "recipe.mask_rois=2",
    "recipe.detections=4",
    "recipe.test_proposals.per_image=16",
    "trainer.max_steps=4",
    "trainer.validations=2",
    "logger=none",
]


@cache
def settings(*overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return Config.model_validate(
            OmegaConf.to_container(compose("train", list(overrides)), resolve=True)
        )


def architecture(channels="rgb", recipe="torchvision", **changes):
    run = settings(f"recipe={recipe}")
    keys = {"resnet": "resnet18", "classes": CLASSES, "masked": CLASSES, "recipe": run.recipe}
    return Architecture(channels=channels, anchors=run.anchors, **{**keys, **changes})


def model(channels="rgb", recipe="torchvision", seed=0, **changes):
    """Random weights, with norms that do something and activations that stay small."""
    torch.manual_seed(seed)
    built = MaskRCNN(architecture(channels, recipe, **changes))
    with torch.no_grad():
        for norm in built.backbone.norms():
            norm.weight.uniform_(0.4, 0.9)
            norm.bias.normal_(std=0.1)
            norm.running_mean.normal_(std=0.1)
            norm.running_var.uniform_(0.8, 1.2)
    return built


def sample(height, width, objects, seed=0):
    """Red squares and green discs, side by side and half a metre before a wall."""
    rng = np.random.default_rng(seed)
    rgb = rng.integers(0, 60, (height, width, 3), dtype=np.uint8)
    depth = np.full((height, width), 2, np.float32)
    y, x = np.mgrid[:height, :width]
    labels, masks = [(seed + n) % 2 for n in range(objects)], []
    for n, label in enumerate(labels):
        radius = rng.uniform(0.25, 0.45) * min(height, width / objects)
        dx, dy = x - (n + 0.5) * width / objects, y - rng.uniform(radius, height - radius)
        inside = (np.hypot(dx, dy) if label else np.maximum(abs(dx), abs(dy))) < radius
        rgb[inside], depth[inside] = (0, 255, 0) if label else (255, 0, 0), 1.5
        masks.append(Mask.from_array(inside))
    return Sample(rgb, depth, Instances.of(CLASSES, labels, masks=masks))


def batch(samples, channels="rgb"):
    """At the samples' own sizes."""
    frames = [Frame.of(each, max(each.rgb.shape[:2])) for each in samples]
    return collate(frames, Preprocessing(channels=channels, size=64))


def write_set(folder, images=14, depth=True, masks=True, category_ids=(7, 90), seed=0):
    """A COCO set with no splits, of mixed sizes, in which every seventh image is empty."""
    (folder / "images").mkdir(parents=True)
    entries, annotations = [], []
    for n in range(images):
        height, width = [(48, 64), (80, 60), (64, 64)][n % 3]
        made = sample(height, width, 0 if n % 7 == 6 else 1 + n % 2, seed + n)
        Image.fromarray(made.rgb).save(folder / "images" / f"{n:02}.png")
        if depth:
            (folder / "depth").mkdir(exist_ok=True)
            Image.fromarray((made.depth * 1000).astype(np.uint16)).save(
                folder / "depth" / f"{n:02}.png"
            )
        entries.append(
            {"id": 100 + n, "file_name": f"images/{n:02}.png", "height": height, "width": width}
        )
        for label, mask in zip(made.instances.labels, made.instances.masks, strict=True):
            x0, y0, x1, y1 = mask.box.tolist()
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": 100 + n,
                    "category_id": category_ids[label],
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "area": mask.area,
                    "iscrowd": 0,
                    **({"segmentation": mask.rle} if masks else {}),
                }
            )
    categories = [{"id": i, "name": name} for i, name in zip(category_ids, CLASSES, strict=True)]
    coco = {"images": entries, "annotations": annotations, "categories": categories}
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder
