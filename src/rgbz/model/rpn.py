"""The region proposal network."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.rpn import RPNHead

from rgbz.batch import Targets
from rgbz.model import boxes
from rgbz.model.dense import dense
from rgbz.model.pyramid import Pyramid
from rgbz.model.sampling import choose, match
from rgbz.model.settings import Anchors, Proposals

_WEIGHTS = (1.0, 1.0)
_NMS_THRESHOLD = 0.7


class ProposalNetwork(nn.Module):
    """Scores every anchor without gradients to propose boxes, and learns at the sampled few."""

    def __init__(self, anchors: Anchors, width: int) -> None:
        super().__init__()
        self.head = RPNHead(width, len(anchors.ratios))
        self._generator = AnchorGenerator([(size,) for size in anchors.sizes], anchors.ratios)
        self._per_cell = len(anchors.ratios)

    def anchors(self, pixels: Tensor, pyramid: Pyramid) -> Tensor:
        """One image's anchors [A, 4], by level, row, column and ratio."""
        # The generator takes its precision from the maps, and bfloat16 cannot hold a coordinate.
        shapes = [pixels.new_empty(0, *level.shape[2:]) for level in pyramid.maps]
        return self._generator(ImageList(pixels, [pixels.shape[2:]]), shapes)[0]

    @torch.no_grad()
    def scan(self, pyramid: Pyramid) -> list[tuple[Tensor, Tensor]]:
        """For each level, its anchors' logits [B, a] and deltas [B, a, 4]."""
        return [
            (
                logits.permute(0, 2, 3, 1).flatten(1).float(),
                deltas.permute(0, 2, 3, 1).reshape(len(deltas), -1, 4),
            )
            for logits, deltas in zip(*self.head(pyramid.maps), strict=True)
        ]

    def propose(
        self, scan: list[tuple[Tensor, Tensor]], anchors: Tensor, sizes: Tensor, counts: Proposals
    ) -> tuple[Tensor, Tensor]:
        """The best boxes [B, P, 4], and which of them [B, P] are not padding."""
        found = []
        by_level = anchors.split([logits.shape[1] for logits, _ in scan])
        for level, ((logits, deltas), references) in enumerate(zip(scan, by_level, strict=True)):
            best, at = logits.topk(min(counts.per_level, logits.shape[1]))
            moved = boxes.decode(boxes.pick(deltas, at).float(), references[at], _WEIGHTS)
            found.append((moved, best, torch.full_like(at, level)))
        moved, scores, levels = (torch.cat(parts, 1) for parts in zip(*found, strict=True))
        moved = boxes.clip(moved, sizes)
        solid = (moved[..., 2:] - moved[..., :2] >= 1e-3).all(2)
        at, real = boxes.suppress(moved, scores, levels[0], solid, _NMS_THRESHOLD, counts.per_image)
        return torch.where(real[..., None], boxes.pick(moved, at), 0), real

    def losses(
        self, pyramid: Pyramid, anchors: Tensor, targets: Targets, samples: int
    ) -> dict[str, Tensor]:
        """The head runs again at the sampled anchors alone, so its backward pass is tiny."""
        chosen = choose(match(anchors[None], targets, 0.3, 0.7, rescue=True), samples, 0.5)
        at = chosen.positions.flatten()
        slots = torch.arange(len(at), device=at.device)
        windows = pyramid.windows(slots // chosen.positions.shape[1], at // self._per_cell)
        conv, scorer, mover = self.head.conv[0][0], self.head.cls_logits, self.head.bbox_pred
        hidden = dense(windows, conv.weight, conv.bias).relu().float()
        ratio = at % self._per_cell
        with torch.autocast(at.device.type, enabled=False):
            logits = F.linear(hidden, scorer.weight.flatten(1), scorer.bias)[slots, ratio]
            deltas = F.linear(hidden, mover.weight.flatten(1), mover.bias)
        deltas = deltas.view(len(at), -1, 4)[slots, ratio]

        positive, used = chosen.positive.flatten(), chosen.used.flatten()
        truths = boxes.pick(targets.boxes, chosen.truths).flatten(0, 1)
        objectness = F.binary_cross_entropy_with_logits(logits, positive.float(), reduction="none")
        total = used.sum().clamp(min=1)
        return {
            "objectness": (objectness * used).sum() / total,
            "rpn_box": boxes.placement_loss(deltas, truths, anchors[at], _WEIGHTS, positive)
            / total,
        }
