"""Which anchors and proposals a step learns from, chosen for the whole batch at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from rgbz.batch import Targets
from rgbz.model.boxes import area, intersection, iou


class Matches(NamedTuple):
    """For candidates [B, N]: the nearest truth, and whether each is an object or background."""

    truths: Tensor
    positive: Tensor
    negative: Tensor


class Chosen(NamedTuple):
    """A sample [B, K] of candidates, the positive ones first. Slots that are not `used` pad it."""

    positions: Tensor
    truths: Tensor
    positive: Tensor
    used: Tensor


def match(boxes: Tensor, targets: Targets, low: float, high: float, rescue: bool) -> Matches:
    """Boxes [B or 1, N, 4] are objects from an IoU of `high`, and background below `low`.

    With `rescue`, each truth's best boxes count as objects however poorly they fit. A box that is
    mostly inside a crowd region is never background.
    """
    overlaps = iou(targets.boxes, boxes)
    best, truths = overlaps.max(1)
    positive = best >= high
    if rescue:
        closest = overlaps.amax(2, keepdim=True)
        positive |= (overlaps == closest.masked_fill(closest == 0, -1)).any(1)
    crowded = (intersection(targets.crowds, boxes) > area(boxes)[:, None] / 2).any(1)
    return Matches(truths, positive, (best < low) & ~positive & ~crowded)


def choose(matches: Matches, count: int, positive_share: float) -> Chosen:
    """At most `count` candidates an image at random, of which at most that share are positive."""
    order = random_order(matches.positive)
    count, most = (min(n, order.shape[1]) for n in (count, int(count * positive_share)))
    first = order.masked_fill(~matches.positive, torch.inf).topk(most, largest=False)
    order = order.masked_fill(~matches.negative, torch.inf)
    order.scatter_reduce_(1, first.indices, first.values - 1, "amin")
    rank, positions = order.topk(count, largest=False)
    return Chosen(positions, matches.truths.gather(1, positions), rank < 0, rank < torch.inf)


def random_order(like: Tensor) -> Tensor:
    """A key in [0, 1) for each candidate; the lowest are taken."""
    return torch.rand(like.shape, device=like.device)
