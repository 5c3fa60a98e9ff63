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
