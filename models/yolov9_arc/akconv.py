"""AKConv: a convolution over any number of points, which move by learned offsets."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..common.precision import without_autocast
from .layers import conv


def sample(x: Tensor, shifts: Tensor, padding: str = "border") -> Tensor:
    """Read square B×C×H×W maps at N points around each pixel, giving float32 B×(C·N)×H×W.

    `shifts` is float32 B×N×H×W×2: each point's (x, y) from its pixel, in pixels.
    """
    batch, _, side, _ = x.shape
    centres = torch.linspace(1 / side - 1, 1 - 1 / side, side, device=x.device)
    pixels = torch.stack(torch.meshgrid(centres, centres, indexing="xy"), -1)
    grid = torch.add(pixels, shifts, alpha=2 / side).flatten(1, 2)
    with without_autocast(x):
        points = functional.grid_sample(x.float(), grid, padding_mode=padding, align_corners=False)
    return points.reshape(batch, -1, side, side)


class AKConv(nn.Module):
    start: Tensor

    def __init__(self, c_in: int, c_out: int, points: int = 5) -> None:
        super().__init__()
        self.offsets = nn.Conv2d(c_in, 2 * points, 3, padding=1)
        for parameter in self.offsets.parameters():
            nn.init.zeros_(parameter)
        n, per_row = torch.arange(points), round(math.sqrt(points))
        self.register_buffer("start", torch.stack([n % per_row, n // per_row], 1).float(), persistent=False)
        self.mix = conv(c_in * points, c_out, 1)

    def forward(self, x: Tensor) -> Tensor:
        offsets = self.offsets(x).float().unflatten(1, (-1, 2)).permute(0, 1, 3, 4, 2)
        return self.mix(sample(x, offsets + self.start[:, None, None]))
