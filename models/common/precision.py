"""The parts of a network that stay in float32 under mixed precision."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn


def without_autocast(like: Tensor) -> AbstractContextManager:
    """Suspend mixed precision on this tensor's device, so that float32 operands give float32 results."""
    device = like.device.type
    return torch.autocast(device, enabled=False) if torch.amp.is_autocast_available(device) else nullcontext()


class Float32Linear(nn.Linear):
    """A network's last layer. bfloat16 has 128 values between 2 and 4, so its logits would tie."""

    def forward(self, input: Tensor) -> Tensor:
        with without_autocast(input):
            return super().forward(input.float())


class Float32Conv2d(nn.Conv2d):
    """The same for a box detector."""

    def forward(self, input: Tensor) -> Tensor:
        with without_autocast(input):
            return super().forward(input.float())


def keep_logits_in_float32(network: nn.Module) -> None:
    """Replace each linear layer with one or two outputs by a `Float32Linear` with the same weights."""
    for name, layer in list(network.named_modules(remove_duplicate=False)):
        if name and type(layer) is nn.Linear and layer.out_features <= 2:
            exact = Float32Linear(layer.in_features, layer.out_features, device="meta")
            exact.weight, exact.bias = layer.weight, layer.bias
            network.set_submodule(name, exact)
