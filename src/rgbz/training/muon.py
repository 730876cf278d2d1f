"""Muon (Jordan et al. 2024) for the matrices that start from nothing, and AdamW for the rest.

Muon steps along the momentum with all its singular values brought near 1, so that rare directions
move as far as common ones. torch's own Muon takes no convolutions, and no other kind of weight.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_ROUNDS = 5
_QUINTIC = (3.4445, -4.7750, 2.0315)  # a s + b s^3 + c s^5, which lifts small values the fastest
_ADAM_STEP = 0.2  # the usual size of AdamW's step over its rate, so that one rate serves both


class Muon(torch.optim.AdamW):
    """Groups whose `orthogonal` is true get Muon's step, worked out in `dtype`."""

    def __init__(
        self, groups: list[dict[str, Any]], momentum: float, fused: bool, dtype: torch.dtype
    ) -> None:
        super().__init__(groups, betas=(momentum, 0.999), fused=fused)
        self.dtype = dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None if closure is None else closure()
        for group in self.param_groups:
            if group["orthogonal"]:
                self._step_group(group)
        super().step()
        return loss

    def __setstate__(self, state: dict[str, Any]) -> None:
        # AdamW's own would look for a count of steps in the momentum's state too.
        torch.optim.Optimizer.__setstate__(self, state)

    @torch.no_grad()
    def _step_group(self, group: dict[str, Any]) -> None:
        """Step the weights that have a gradient, and take it away so that AdamW passes them by."""
        alike: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is None:
                continue
            ahead = looked_ahead(weight.grad, self.state[weight], group["betas"][0])
            alike[weight.shape].append((weight, ahead.movedim(1, -1).flatten(1).to(self.dtype)))
            weight.grad = None
        for pairs in alike.values():
            steps = orthogonalised(torch.stack([ahead for _, ahead in pairs]))
            rate = group["lr"] * _ADAM_STEP * max(steps.shape[1:]) ** 0.5
            for (weight, _), step in zip(pairs, steps, strict=True):
                rows = weight.mul_(1 - group["lr"] * group["weight_decay"]).movedim(1, -1)
                rows.sub_(step.reshape(rows.shape), alpha=rate)


def looked_ahead(gradient: Tensor, state: dict[str, Tensor], momentum: float) -> Tensor:
    """Nesterov's direction, in the gradient's own memory. `state` keeps the running mean."""
    if not state:
        state["momentum"] = torch.zeros_like(gradient)
    return gradient.lerp_(state["momentum"].lerp_(gradient, 1 - momentum), momentum)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Matrices [N, h, w] with the same singular vectors, and values between about 0.7 and 1.2."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    x = matrices / torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True).clamp(min=1e-12)
    a, b, c = _QUINTIC
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
