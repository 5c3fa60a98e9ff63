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


def gather(x: Tensor, shifts: Tensor) -> Tensor:
    """`sample` with channels last, and the channels of each point together: B×(N·C)×H×W, of x's type.

    It reads and writes whole pixels, where CUDA's `grid_sample` walks through the channels one by one.
    Only the compiler makes one kernel of it.
    """
    batch, _, side, _ = x.shape
    steps = torch.arange(side, device=x.device)
    across, down = shifts.permute(4, 0, 2, 3, 1).contiguous()
    across = (steps[:, None] + across).clamp(0, side - 1)
    down = (steps[:, None, None] + down).clamp(0, side - 1)
    # The clamp also keeps a NaN from becoming an index out of range.
    left, top = (position.long().clamp(0, side - 2) for position in (across, down))
    corner = (torch.arange(batch, device=x.device).view(-1, 1, 1, 1) * side + top) * side + left
    pixels = x.permute(0, 2, 3, 1).flatten(0, 2).float()
    rightward, downward = (across - left)[..., None], (down - top)[..., None]
    a, b, c, d = (pixels[corner + step] for step in (0, 1, side, side + 1))
    upper, lower = a + (b - a) * rightward, c + (d - c) * rightward
    return (upper + (lower - upper) * downward).to(x.dtype).flatten(3).permute(0, 3, 1, 2)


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
        shifts = offsets + self.start[:, None, None]
        if x.is_cuda and torch.compiler.is_compiling():
            return self.mix_gathered(x, shifts)
        return self.mix(sample(x, shifts))

    def mix_gathered(self, x: Tensor, shifts: Tensor) -> Tensor:
        _, norm, activation = self.mix
        weight = torch.unflatten(self.mix[0].weight, 1, (x.shape[1], -1)).transpose(1, 2)  # type: ignore[arg-type]
        return activation(norm(functional.conv2d(gather(x, shifts), weight.flatten(1, 2))))
