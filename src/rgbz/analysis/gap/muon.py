"""The VAE's optimiser: Muon's step, equally long for every weight, the biases included."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from rgbz.training.muon import looked_ahead, orthogonalised

_MOMENTUM = 0.9


class EvenMuon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, dtype: torch.dtype) -> None:
        super().__init__(parameters, {"lr": lr})
        self.dtype = dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure and closure()
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"]:
                    ahead = looked_ahead(weight.grad, self.state[weight], _MOMENTUM)
                    rows = ahead.reshape(1, len(weight), -1).to(self.dtype)
                    update = orthogonalised(rows) if weight.ndim > 1 else F.normalize(rows)
                    weight.sub_(update.reshape(weight.shape), alpha=group["lr"])
        return loss
