"""Reading the feature pyramid at chosen places: RoIAlign, and the windows around anchors.

Every level of every image is a run of rows in one table [cells, channels]. Both kinds of read are
then weighted sums of rows, which `embedding_bag` does on all cores, in any precision and for all
levels at once. torchvision's RoIAlign kernel uses one core, in float32, level by level.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

_SAMPLES = 2  # along each side of an RoI's bin


class _WeightedRows(torch.autograd.Function):
    """out[i] = sum over k of weights[i, k] * table[rows[i, k]].

    The gradient is the same sum with the roles of input and output swapped, which takes a sort.
    That is far quicker than embedding_bag's own backward, and gives the same bits on every run.
    """

    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        weights = weights.to(table.dtype)
        ctx.save_for_backward(rows, weights)
        ctx.cells = len(table)
        return F.embedding_bag(rows, table.detach(), mode="sum", per_sample_weights=weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        rows, weights = ctx.saved_tensors
        cells, order = rows.flatten().sort(stable=True)
        every_cell = torch.arange(ctx.cells, dtype=cells.dtype, device=cells.device)
        summed = F.embedding_bag(
            order.int() // rows.shape[1],
            gradient.contiguous(),
            torch.searchsorted(cells, every_cell, out_int32=True),
            mode="sum",
            per_sample_weights=weights.flatten().index_select(0, order),
        )
        return summed, None, None


class Pyramid:
    """The FPN's maps for a batch, each [B, C, h, w] at twice the stride of the last, from 4."""

    def __init__(self, maps: list[Tensor]) -> None:
        self.maps = maps
        self.table = torch.cat([level.permute(0, 2, 3, 1).flatten(0, 2) for level in maps])
        shapes = torch.tensor([level.shape[2:] for level in maps], dtype=torch.int32)
        self.heights, self.widths = shapes.to(self.table.device, non_blocking=True).T
        self.cells = self.heights * self.widths
        self._first_rows = (self.cells.cumsum(0) - self.cells).int() * len(maps[0])

    def align(self, images: Tensor, boxes: Tensor, side: int) -> Tensor:
        """RoIAlign of boxes [R, 4] in images [R], as torchvision does it: [R, side, side, C]."""
        scale = (boxes[:, 2:] - boxes[:, :2]).prod(1).sqrt()
        level = torch.floor(4 + torch.log2(scale / 224) + 1e-6).clamp(2, 5).long() - 2
        x0, y0, x1, y1 = (boxes / (4 << level)[:, None]).T
        y, y_weights = _taps(y0, y1, self.heights[level], side)
        x, x_weights = _taps(x0, x1, self.widths[level], side)
        y = y * self.widths[level, None] + self._origin(images, level)[:, None]

        # Each bin sums 4 x 4 taps. Spreading each axis out by index keeps the inner loops long.
        taps = torch.arange(y.shape[1], device=boxes.device).view(side, -1)
        shape = (side, side, taps.shape[1], taps.shape[1])
        down = taps[:, None, :, None].expand(shape).flatten().expand(len(boxes), -1)
        across = taps[None, :, None, :].expand(shape).flatten().expand(len(boxes), -1)
        rows = y.gather(1, down) + x.gather(1, across)
        weights = y_weights.gather(1, down) * x_weights.gather(1, across)
        per_bin = taps.shape[1] ** 2
        bins = _WeightedRows.apply(self.table, rows.view(-1, per_bin), weights.view(-1, per_bin))
        return bins.view(len(boxes), side, side, self.table.shape[1])

    def windows(self, images: Tensor, cells: Tensor) -> Tensor:
        """The zero-padded 3 x 3 windows [N, 9 C] around cells [N], counted through one image."""
        ends = self.cells.cumsum(0)
        level = torch.bucketize(cells, ends, right=True)
        cell = (cells - (ends - self.cells)[level])[:, None]
        height, width = self.heights[level, None], self.widths[level, None]
        tap = torch.arange(9, device=cells.device)
        y, x = cell // width + tap // 3 - 1, cell % width + tap % 3 - 1
        inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
        rows = (self._origin(images, level)[:, None] + y * width + x) * inside
        read = _WeightedRows.apply(self.table, rows.int().view(-1, 1), inside.view(-1, 1))
        return read.view(len(cells), -1)

    def _origin(self, images: Tensor, level: Tensor) -> Tensor:
        return self._first_rows[level] + images.int() * self.cells[level]


def _taps(start: Tensor, end: Tensor, extent: Tensor, bins: int) -> tuple[Tensor, Tensor]:
    """Along one axis, the cells either side of each sample and their weights: [R, 4 bins] each."""
    steps = (torch.arange(bins * _SAMPLES, device=start.device) + 0.5) / _SAMPLES
    at = start[:, None] + ((end - start).clamp(min=1) / bins)[:, None] * steps
    share = ((at >= -1) & (at <= extent[:, None])) / _SAMPLES
    last = extent[:, None] - 1
    at = at.clamp(min=0).minimum(last)
    before = at.int()
    past = at - before
    cells = torch.stack([before, (before + 1).minimum(last)], 2)
    return cells.flatten(1), torch.stack([(1 - past) * share, past * share], 2).flatten(1)
