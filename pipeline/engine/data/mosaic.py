"""Mosaic, scale and shift for box detectors, as one resampling on the device.

An image's mosaic partners are its neighbours in the shuffled batch, so the loader reads each image once
and not four times.
"""

import torch
from torch import Tensor
from torch.nn import functional

from ..recipe import Recipe
from .augment import uniform

GREY = 114 / 255
MIN_PIXELS = 2
MIN_VISIBLE = 0.1


def rearrange(
    images: Tensor, boxes: Tensor, classes: Tensor, mosaic: Tensor, recipe: Recipe
) -> tuple[Tensor, Tensor, Tensor]:
    """Apply mosaic, scale and shift to B×3×S×S images that have one box (B×4, xyxy in [0, 1]) and class.

    `mosaic` is a bool tensor on the device. Returns the images, B×4×4 boxes and B×4 classes, with the class
    -1 where there is no box.
    """
    side = images.shape[-1]
    tile = torch.arange(4, device=images.device)
    shown = mosaic | (tile == 0)
    tiles = [(images.roll(-i, 0) - GREY) * shown[i] for i in range(4)]
    canvas = torch.cat([torch.cat(tiles[:2], 3), torch.cat(tiles[2:], 3)], 2)

    # In units of one tile, the canvas point p lands at p * zoom + offset.
    zoom = uniform(images, 1 - recipe.scale, 1 + recipe.scale)[:, None]
    focus = torch.where(mosaic, _points(images, 1, 0.5), 0.5)
    offset = _points(images, 0.5, recipe.shift) - focus * zoom
    centres = (torch.arange(side, device=images.device) + 0.5) / side
    x, y = ((centres - offset[:, axis, None]) / zoom - 1 for axis in (0, 1))
    grid = torch.stack(torch.broadcast_tensors(x[:, None, :], y[:, :, None]), dim=-1)
    images = (functional.grid_sample(canvas, grid, align_corners=False) + GREY).clamp(0, 1)

    corners = torch.stack([tile % 2, tile // 2] * 2, dim=1)
    whole = (_with_partners(boxes) + corners) * zoom[:, None] + offset.repeat(1, 2)[:, None]
    clipped = whole.clamp(0, 1)
    size, full_size = (b[..., 2:] - b[..., :2] for b in (clipped, whole))
    visible = size[..., 0] * size[..., 1] > MIN_VISIBLE * full_size[..., 0] * full_size[..., 1]
    kept = shown & visible & (size.amin(-1) * side > MIN_PIXELS)
    return images, clipped * kept[..., None], torch.where(kept, _with_partners(classes), -1)


def _points(images: Tensor, centre: float, reach: float) -> Tensor:
    return torch.stack([uniform(images, centre - reach, centre + reach) for _ in "xy"], dim=1)


def _with_partners(values: Tensor) -> Tensor:
    return torch.stack([values.roll(-i, 0) for i in range(4)], dim=1)
