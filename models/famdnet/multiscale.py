"""The RGB stream: attention between patches, at four patch sizes."""

import torch
from torch import Tensor, nn

from .layers import conv_unit, feed_forward

GRIDS = (1, 2, 4, 8)  # patches along a side, one head each: at 80×80 their sides are 80, 40, 20 and 10


def patch_attention(q: Tensor, k: Tensor, v: Tensor, grid: int) -> Tensor:
    """Attention among the grid×grid patches of B×H×W×C maps, each flattened into one token."""
    if grid == 1:
        return v  # a lone token attends to itself
    batch, height, width, channels = v.shape
    rows, row_length = height // grid, width // grid * channels
    q, k, v = (
        t.reshape(batch, grid, rows, grid, row_length).transpose(2, 3).reshape(batch, grid**2, -1)
        for t in (q, k, v)
    )
    # At most 64 tokens of length up to 12,800: the reverse of what fused attention kernels are made for.
    mixed = ((q * q.shape[-1] ** -0.5) @ k.mT).softmax(-1) @ v
    return mixed.view(batch, grid, grid, rows, -1).transpose(2, 3).reshape(batch, height, width, channels)


class MultiscaleAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.qkv = nn.Conv2d(channels, 3 * channels, 1)
        # Neighbouring pixels are alike, so a patch's product grows faster than the root of its length.
        self.qkv.weight.data[:channels] /= 4
        self.merge = conv_unit(channels)
        self.feed_forward = feed_forward(channels)

    def forward(self, x: Tensor) -> Tensor:
        n = len(GRIDS)
        parts = self.qkv(x).permute(0, 2, 3, 1).chunk(3 * n, -1)
        heads = [patch_attention(parts[i], parts[n + i], parts[2 * n + i], g) for i, g in enumerate(GRIDS)]
        y = x + self.merge(torch.cat(heads, -1).permute(0, 3, 1, 2))
        return y + self.feed_forward(y)
