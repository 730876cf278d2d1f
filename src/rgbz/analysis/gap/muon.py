"""Muon: momentum whose singular values are all made about 1 before each step.

torch's own takes neither convolutions nor biases, and works in bfloat16 on CPUs that lack it.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_QUINTIC = 3.4445, -4.775, 2.0315  # Newton-Schulz coefficients, steep at 0


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, dtype: torch.dtype) -> None:
        super().__init__(parameters, {"lr": lr})
        self.dtype = dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure and closure()
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"]:
                    momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                    ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                    update = orthogonalised(ahead.reshape(len(weight), -1), self.dtype)
                    weight.sub_(update.reshape(weight.shape), alpha=group["lr"])
        return loss


def orthogonalised(matrix: Tensor, dtype: torch.dtype) -> Tensor:
    """The matrix with the same singular vectors, and singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T, dtype).T
    a, b, c = _QUINTIC
    matrix = (matrix / matrix.norm().clamp(min=1e-12)).to(dtype)
    for _ in range(5 * (len(matrix) > 1)):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
