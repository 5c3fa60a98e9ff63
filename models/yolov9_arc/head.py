"""The anchor-free head: for each of A cells, a box and a score per class."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..common.precision import Float32Conv2d
from .layers import conv, conv3
from .pyramid import STRIDES

CLASSES = 2  # real, fake
BINS = 16  # a box's side lies 0 to 15 strides from the centre of its cell


class Prediction(NamedTuple):
    """All float32. Positions are (x, y) in pixels of the network's input."""

    boxes: Tensor  # B×A×4, xyxy
    class_logits: Tensor  # B×A×CLASSES
    side_logits: Tensor  # B×A×4×BINS: left, top, right, bottom
    centres: Tensor  # A×2
    strides: Tensor  # A×1


def _biased(c_in: int, c_out: int, bias: float, groups: int = 1) -> nn.Conv2d:
    layer = Float32Conv2d(c_in, c_out, 1, groups=groups)
    layer.bias = nn.Parameter(torch.full((c_out,), bias))
    return layer


def _per_cell(branches: nn.ModuleList, maps: Sequence[Tensor]) -> Tensor:
    return torch.cat([branch(x).flatten(2).mT for branch, x in zip(branches, maps, strict=True)], 1)


class Head(nn.Module):
    centres: Tensor
    strides: Tensor
    bins: Tensor

    def __init__(self, widths: Sequence[int], box_width: int, input_size: int) -> None:
        super().__init__()
        self.sides, self.classes = nn.ModuleList(), nn.ModuleList()
        centres, strides = [], []
        for width, stride in zip(widths, STRIDES, strict=True):
            cells = (input_size // stride) ** 2
            self.sides.append(
                nn.Sequential(
                    conv3(width, box_width),
                    conv(box_width, box_width, 3, groups=4),
                    _biased(box_width, 4 * BINS, 1.0, groups=4),
                )
            )
            self.classes.append(
                nn.Sequential(
                    conv3(width, widths[0]),
                    conv3(widths[0], widths[0]),
                    _biased(widths[0], CLASSES, math.log(5 / CLASSES / cells)),  # expects 5 objects an image
                )
            )
            steps = torch.arange(stride / 2, input_size, stride)
            centres.append(torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1))
            strides.append(torch.full((cells, 1), float(stride)))
        self.register_buffer("centres", torch.cat(centres), persistent=False)
        self.register_buffer("strides", torch.cat(strides), persistent=False)
        self.register_buffer("bins", torch.arange(float(BINS)), persistent=False)

    def forward(self, maps: Sequence[Tensor]) -> Prediction:
        side_logits = _per_cell(self.sides, maps).unflatten(-1, (4, BINS))
        before, after = ((side_logits.softmax(-1) * self.bins).sum(-1) * self.strides).chunk(2, -1)
        boxes = torch.cat([self.centres - before, self.centres + after], -1)
        return Prediction(boxes, _per_cell(self.classes, maps), side_logits, self.centres, self.strides)
