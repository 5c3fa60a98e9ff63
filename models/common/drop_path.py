"""Stochastic depth that lets blocks of one shape share a compiled graph."""

import torch
from timm.layers import DropPath
from torch import Tensor, nn


class TensorDropPath(nn.Module):
    """Keeps its rate in a tensor. `torch.compile` makes a new graph for each value of a Python float."""

    keep: Tensor

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.register_buffer("keep", torch.tensor(1.0 - rate), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        draws = torch.rand(len(x), *[1] * (x.ndim - 1), device=x.device)
        return x * ((draws < self.keep) / self.keep).to(x.dtype)


def replace_drop_paths(backbone: nn.Module) -> None:
    for module in list(backbone.modules()):
        for name, child in module.named_children():
            if isinstance(child, DropPath):
                setattr(module, name, TensorDropPath(child.drop_prob))
