"""Box arithmetic over padded batches. Boxes are [..., 4] as x0, y0, x1, y1, always in float32."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import batched_nms

_MOST_GROWTH = math.log(1000 / 16)


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersection(rows: Tensor, columns: Tensor) -> Tensor:
    """The area [B, G, N] that each of `rows` [B, G, 4] shares with each of `columns` [B, N, 4]."""
    a, b = rows.movedim(2, 0)[..., None], columns.movedim(2, 0).contiguous()[:, :, None]
    width = torch.minimum(a[2], b[2]).sub_(torch.maximum(a[0], b[0])).clamp_(min=0)
    height = torch.minimum(a[3], b[3]).sub_(torch.maximum(a[1], b[1])).clamp_(min=0)
    return width.mul_(height)


def iou(rows: Tensor, columns: Tensor) -> Tensor:
    """IoU [B, G, N]; 0 where both boxes are padding."""
    shared = intersection(rows, columns)
    union = (area(rows)[:, :, None] + area(columns)[:, None]).sub_(shared)
    return shared.div_(union.clamp_(min=1e-12))


def encode(boxes: Tensor, references: Tensor, weights: tuple[float, float]) -> Tensor:
    """The shifts and log growths that take references to boxes, each pair times its weight."""
    (centre, size), (origin, unit) = _centred(boxes), _centred(references)
    return torch.cat([weights[0] * (centre - origin) / unit, weights[1] * (size / unit).log()], -1)


def decode(deltas: Tensor, references: Tensor, weights: tuple[float, float]) -> Tensor:
    """The inverse of `encode`."""
    origin, unit = _centred(references)
    centre = deltas[..., :2] / weights[0] * unit + origin
    half = 0.5 * ((deltas[..., 2:] / weights[1]).clamp(max=_MOST_GROWTH).exp() * unit)
    return torch.cat([centre - half, centre + half], -1)


def placement_loss(
    deltas: Tensor, truths: Tensor, references: Tensor, weights: tuple[float, float], where: Tensor
) -> Tensor:
    """The summed smooth L1 error of deltas [N, 4], over the rows `where` [N] there is an object."""
    errors = torch.where(where[:, None], deltas - encode(truths, references, weights), 0)
    return F.smooth_l1_loss(errors, torch.zeros_like(errors), beta=1 / 9, reduction="sum")


def shaken(boxes: Tensor) -> Tensor:
    """Boxes moved and resized at random, by so much that about four in five keep an IoU of 0.5."""
    return decode(torch.randn_like(boxes), boxes, (8.0, 4.5))


def clip(boxes: Tensor, sizes: Tensor) -> Tensor:
    """Boxes [B, N, 4] cut to their images' heights and widths [B, 2]."""
    return boxes.clamp(min=0).minimum(sizes.flip(1).repeat(1, 2)[:, None])


def pick(values: Tensor, positions: Tensor) -> Tensor:
    """From values [B, N, ...], those at positions [B, K]."""
    return values[torch.arange(len(values), device=values.device)[:, None], positions]


def suppress(
    boxes: Tensor, scores: Tensor, kinds: Tensor, eligible: Tensor, threshold: float, most: int
) -> tuple[Tensor, Tensor]:
    """Non-maximum suppression within each image and kind, among the eligible of boxes [B, N, 4].

    `kinds` [N] are levels or classes, each less than N. Returns the positions [B, K] of each
    image's best `most` survivors, best first, and which of those [B, K] are not padding.
    """
    images, places = eligible.nonzero(as_tuple=True)
    groups = images * len(kinds) + kinds[places]
    groups = groups.unique(return_inverse=True)[1]  # small numbers keep NMS's offsets exact
    kept = batched_nms(boxes[images, places], scores[images, places], groups, threshold)
    survivors = images[kept], places[kept]
    ranked = torch.full_like(scores, -torch.inf).index_put_(survivors, scores[survivors])
    best = ranked.topk(min(most, ranked.shape[1]))
    return best.indices, best.values > -torch.inf


def _centred(boxes: Tensor) -> tuple[Tensor, Tensor]:
    size = boxes[..., 2:] - boxes[..., :2]
    return boxes[..., :2] + 0.5 * size, size
