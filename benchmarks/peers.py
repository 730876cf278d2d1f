"""torchvision's Mask R-CNN, as shipped or tuned, holding an rgbz checkpoint's weights."""

import torch
from torch import Tensor
from torchvision.io import decode_image
from torchvision.models.detection import MaskRCNN

from rgbz import hardware
from rgbz.batch import Batch
from rgbz.checkpoint import Checkpoint
from rgbz.data.batching import MEAN, STD, encode_depth
from rgbz.data.settings import Preprocessing
from rgbz.export.stock import stock_model
from rgbz.formats.pixels import load_sample
from rgbz.masks import Mask
from rgbz.sample import Instances, Record

DEVICE = hardware.pick_device("auto")
Lists = tuple[list[Tensor], list[dict[str, Tensor]]]


def peer(checkpoint: Checkpoint, tuned: bool) -> tuple[MaskRCNN, torch.autocast]:
    model = stock_model(checkpoint).to(DEVICE)
    if tuned:
        model.to(memory_format=torch.channels_last)
        model.backbone.register_forward_pre_hook(
            lambda _, inputs: inputs[0].contiguous(memory_format=torch.channels_last)
        )
    precision = hardware.pick_precision("auto" if tuned else "32", DEVICE)
    return model, hardware.autocast(DEVICE, precision)


def as_lists(batch: Batch) -> Lists:
    """A batch as torchvision takes it: not padded, and not yet normalised."""
    mean, std = (torch.tensor(each[: batch.pixels.shape[1]])[:, None, None] for each in (MEAN, STD))
    images, targets, every = [], [], batch.targets
    for i, (height, width) in enumerate(batch.sizes.int().tolist()):
        real = every.labels[i] > 0
        masks = (every.masks[every.mask_rows[i, real], :height, :width] > 127).byte()
        images.append(batch.pixels[i, :, :height, :width] * std + mean)
        targets.append(
            {"boxes": every.boxes[i, real], "labels": every.labels[i, real], "masks": masks}
        )
    return images, targets


def step(
    model: MaskRCNN, autocast: torch.autocast, optimiser: torch.optim.Optimizer, batch: Lists
) -> None:
    images = [image.to(DEVICE) for image in batch[0]]
    targets = [{k: v.to(DEVICE) for k, v in target.items()} for target in batch[1]]
    optimiser.zero_grad()
    with autocast:
        loss = sum(model(images, targets).values())
    loss.backward()
    optimiser.step()


def detections(
    model: MaskRCNN, record: Record, classes: tuple[str, ...], preprocessing: Preprocessing
) -> Instances:
    """From the file to run-length masks, one image at a time, as torchvision's tutorial goes."""
    image = decode_image(str(record.image), "RGB") / 255
    if preprocessing.channels == "rgbz":
        depth = encode_depth(load_sample(record).depth, preprocessing)
        image = torch.cat([image, torch.from_numpy(depth)[None]])
    (found,) = model([image.to(DEVICE)])
    masks = [Mask.from_array(mask) for mask in (found["masks"][:, 0] > 0.5).cpu().numpy()]
    boxes, scores = (found[key].float().cpu().numpy() for key in ("boxes", "scores"))
    return Instances.of(classes, found["labels"].cpu().numpy() - 1, boxes, masks, scores=scores)
