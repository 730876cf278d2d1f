"""Mask R-CNN (He et al. 2017), with the weights and the arithmetic of torchvision's."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rgbz.batch import Batch
from rgbz.masks import Mask
from rgbz.model.backbone import Backbone
from rgbz.model.heads import Detections, RoiHeads
from rgbz.model.pasting import paste
from rgbz.model.pyramid import Pyramid
from rgbz.model.rpn import ProposalNetwork
from rgbz.model.settings import Architecture
from rgbz.sample import Instances

_MASKS_AT_ONCE = 128


class Features(NamedTuple):
    """The work that `losses` and `predict` have in common."""

    pyramid: Pyramid
    anchors: Tensor
    scan: list[tuple[Tensor, Tensor]]


class MaskRCNN(nn.Module):
    """Both `losses` and `predict` work in either mode, and neither resizes anything."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = Backbone(architecture)
        self.rpn = ProposalNetwork(architecture.anchors, architecture.recipe.width)
        self.roi_heads = RoiHeads(len(architecture.classes), architecture.recipe.width)
        self.to(memory_format=torch.channels_last)

    def store_weights_as(self, dtype: torch.dtype) -> None:
        """For prediction only: cast once the weights that autocast would cast for every batch."""
        convolutions = (m for m in self.modules() if isinstance(m, nn.Conv2d | nn.ConvTranspose2d))
        for layer in (*convolutions, self.roi_heads.box_head):
            layer.to(dtype)

    def features(self, batch: Batch) -> Features:
        pyramid = Pyramid(self.backbone(batch.pixels))
        return Features(pyramid, self.rpn.anchors(batch.pixels, pyramid), self.rpn.scan(pyramid))

    def losses(self, batch: Batch, features: Features | None = None) -> dict[str, Tensor]:
        """The five losses: objectness, rpn_box, class, box and mask."""
        pyramid, anchors, scan = features or self.features(batch)
        recipe = self.architecture.recipe
        proposals, real = self.rpn.propose(scan, anchors, batch.sizes, recipe.train_proposals)
        return {
            **self.rpn.losses(pyramid, anchors, batch.targets, recipe.anchor_samples),
            **self.roi_heads.losses(pyramid, proposals, real, batch.targets, recipe),
        }

    @torch.no_grad()
    def predict(
        self, batch: Batch, features: Features | None = None, least: float = 0, outline: bool = True
    ) -> list[Instances]:
        """Each image's detections that score at least `least`, best first, at its original size."""
        pyramid, anchors, scan = features or self.features(batch)
        recipe = self.architecture.recipe
        proposals, real = self.rpn.propose(scan, anchors, batch.sizes, recipe.test_proposals)
        found = self.roi_heads.detect(pyramid, proposals, real, batch.sizes, recipe)
        sure = found.scores.double() >= least
        found = Detections(*(part[sure] for part in found))

        images, boxes, labels, scores = (part.cpu().numpy() for part in found)
        originals = np.array(batch.originals, np.float32)
        stretch = np.tile((originals / batch.sizes.cpu().numpy())[:, ::-1], 2)
        boxes = np.minimum(boxes * stretch[images], np.tile(originals[:, ::-1], 2)[images])
        masks: list[Mask | None] = [None] * len(labels)
        grids = self._mask_grids(pyramid, found, labels) if outline else {}
        for at, grid in grids.items():
            masks[at] = paste(grid, boxes[at], batch.originals[images[at]])
        every = Instances.of(self.architecture.classes, labels - 1, boxes, masks, scores=scores)
        return [every[images == image] for image in range(len(originals))]

    def _mask_grids(
        self, pyramid: Pyramid, found: Detections, labels: np.ndarray
    ) -> dict[int, np.ndarray]:
        """Probabilities [28, 28] for each detection whose class has learnt masks."""
        masked = np.isin(self.architecture.classes, self.architecture.masked)
        wanted = np.flatnonzero(masked[labels - 1]).tolist()
        grids: dict[int, np.ndarray] = {}
        for start in range(0, len(wanted), _MASKS_AT_ONCE):
            at = wanted[start : start + _MASKS_AT_ONCE]
            logits = self.roi_heads.segment(
                pyramid, found.images[at], found.boxes[at], found.labels[at]
            )
            grids.update(zip(at, logits.sigmoid().cpu().numpy(), strict=True))
        return grids
