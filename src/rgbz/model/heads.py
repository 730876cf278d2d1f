"""The heads that classify, place and segment each region of interest (RoI)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops import roi_align

from rgbz.batch import Targets
from rgbz.model import boxes
from rgbz.model.dense import dense
from rgbz.model.pyramid import Pyramid
from rgbz.model.sampling import Chosen, Matches, choose, match
from rgbz.model.settings import Recipe

BOX_SIDE, MASK_SIDE = 7, 28
_WEIGHTS = (10.0, 5.0)


class Detections(NamedTuple):
    """A batch's D detections, by image and then best first, in the canvas's pixels."""

    images: Tensor
    boxes: Tensor
    labels: Tensor
    scores: Tensor


class RoiHeads(nn.Module):
    """Labels count from 1 here, as 0 is the background."""

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        # Its first layer takes an RoI by row, column and channel, which is the order they come in.
        self.box_head = TwoMLPHead(width * BOX_SIDE**2, 4 * width)
        self.box_predictor = FastRCNNPredictor(4 * width, classes + 1)
        self.mask_head = MaskRCNNHeads(width, (width,) * 4, dilation=1)
        self.mask_predictor = MaskRCNNPredictor(width, width, classes + 1)

    def losses(
        self, pyramid: Pyramid, proposals: Tensor, real: Tensor, targets: Targets, recipe: Recipe
    ) -> dict[str, Tensor]:
        """Learn from a sample of the proposals [B, P, 4] and the true boxes."""
        # A young RPN proposes little that fits, least of all for small objects.
        shaken = boxes.shaken(targets.boxes.repeat(1, recipe.shaken_truths, 1))
        candidates = torch.cat([proposals, targets.boxes, shaken], 1)
        real = torch.cat([real, (targets.labels > 0).repeat(1, 1 + recipe.shaken_truths)], 1)
        truths, positive, negative = match(candidates, targets, 0.5, 0.5, rescue=False)
        matches = Matches(truths, positive & real, negative & real)
        chosen = choose(matches, recipe.rois, recipe.positive_share)
        rois = boxes.pick(candidates, chosen.positions)
        labels = targets.labels.gather(1, chosen.truths) * chosen.positive
        return {
            **self._box_losses(pyramid, rois, labels.flatten(), chosen, targets),
            "mask": self._mask_loss(pyramid, rois, labels, chosen, targets, recipe),
        }

    def detect(
        self, pyramid: Pyramid, proposals: Tensor, real: Tensor, sizes: Tensor, recipe: Recipe
    ) -> Detections:
        count, each = real.shape
        logits, deltas = self._classify(pyramid, proposals)
        classes = logits.shape[1] - 1
        scores = logits.softmax(1)[:, 1:].reshape(count, -1)
        moved = boxes.decode(deltas[:, 1:], proposals.view(-1, 1, 4), _WEIGHTS)
        moved = boxes.clip(moved.view(count, -1, 4), sizes)
        labels = torch.arange(classes, device=real.device).repeat(each)
        eligible = real.repeat_interleave(classes, 1) & (scores > recipe.min_score)
        eligible &= (moved[..., 2:] - moved[..., :2] >= 1e-2).all(2)
        at, kept = boxes.suppress(
            moved, scores, labels, eligible, recipe.nms_threshold, recipe.detections
        )
        images, slots = kept.nonzero(as_tuple=True)
        at = at[images, slots]
        return Detections(images, moved[images, at], labels[at] + 1, scores[images, at])

    def segment(self, pyramid: Pyramid, images: Tensor, rois: Tensor, labels: Tensor) -> Tensor:
        """Mask logits [R, 28, 28] over each of the RoIs [R, 4], for its own class."""
        count, half = len(rois), MASK_SIDE // 2
        x = self.mask_head(pyramid.align(images, rois, half).permute(0, 3, 1, 2))
        # A 2 x 2 transposed convolution of stride 2 is a 1 x 1 one with four times the outputs.
        up, scorer = self.mask_predictor.conv5_mask, self.mask_predictor.mask_fcn_logits
        width = up.in_channels
        spread = up.weight.permute(2, 3, 1, 0).reshape(4 * width, 1, 1, width).movedim(3, 1)
        x = F.conv2d(x, spread, up.bias.repeat(4)).relu_().permute(0, 2, 3, 1)
        logits = scorer(x.reshape(count, -1, 1, width).movedim(3, 1))
        logits = logits[torch.arange(count, device=rois.device), labels].float()
        return (
            logits.view(count, half, half, 2, 2).transpose(2, 3).reshape(-1, MASK_SIDE, MASK_SIDE)
        )

    def _classify(self, pyramid: Pyramid, rois: Tensor) -> tuple[Tensor, Tensor]:
        """For RoIs [B, K, 4], class logits [B K, C + 1] and deltas [B K, C + 1, 4]."""
        images = torch.arange(len(rois) * rois.shape[1], device=rois.device) // rois.shape[1]
        x = pyramid.align(images, rois.flatten(0, 1), BOX_SIDE).flatten(1)
        for layer in (self.box_head.fc6, self.box_head.fc7):
            x = dense(x, layer.weight, layer.bias).relu()
        with torch.autocast(x.device.type, enabled=False):
            logits, deltas = self.box_predictor(x.float())
        return logits, deltas.view(len(x), -1, 4)

    def _box_losses(
        self, pyramid: Pyramid, rois: Tensor, labels: Tensor, chosen: Chosen, targets: Targets
    ) -> dict[str, Tensor]:
        logits, deltas = self._classify(pyramid, rois)
        deltas = deltas[torch.arange(len(labels), device=labels.device), labels]
        truths = boxes.pick(targets.boxes, chosen.truths).flatten(0, 1)
        used = chosen.used.flatten()
        total = used.sum().clamp(min=1)
        placement = boxes.placement_loss(deltas, truths, rois.flatten(0, 1), _WEIGHTS, labels > 0)
        return {
            "class": (F.cross_entropy(logits, labels, reduction="none") * used).sum() / total,
            "box": placement / total,
        }

    def _mask_loss(
        self,
        pyramid: Pyramid,
        rois: Tensor,
        labels: Tensor,
        chosen: Chosen,
        targets: Targets,
        recipe: Recipe,
    ) -> Tensor:
        rows = targets.mask_rows.gather(1, chosen.truths)
        wanted = chosen.positive & (rows >= 0)
        images, slots = (wanted & (wanted.cumsum(1) <= recipe.mask_rois)).nonzero(as_tuple=True)
        if not len(images):
            return rois.new_zeros(())
        rois = rois[images, slots]
        windows = torch.cat([rows[images, slots, None].float(), rois], 1)
        truth = roi_align(
            targets.masks[:, None].float(), windows, MASK_SIDE, aligned=recipe.centred_masks
        )
        logits = self.segment(pyramid, images, rois, labels[images, slots])
        return F.binary_cross_entropy_with_logits(logits, truth[:, 0] / 255)
