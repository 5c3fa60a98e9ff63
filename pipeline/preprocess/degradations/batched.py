"""Degradations of float32 RGB batches in [0, 1], B×3×H×W, on any device.

Each takes one amount per image, in the units of `kinds.BUILT_IN`. No shape depends on an amount and nothing
is copied to the CPU, so all of them can run inside a CUDA graph.
"""

import torch
from torch import Tensor

GAMMA = 2.2


def to_floats(images: Tensor) -> Tensor:
    """B×H×W×3 uint8 to B×3×H×W float32 in [0, 1], with the layout of `channels_first`."""
    return channels_first(images) / 255


def channels_first(images: Tensor) -> Tensor:
    """View B×H×W×3 as B×3×H×W. Memory stays channels-last, except on MPS, whose pooling mishandles that."""
    planes = images.permute(0, 3, 1, 2)
    return planes.contiguous() if images.is_mps else planes


def per_image(values: Tensor) -> Tensor:
    return values.view(-1, 1, 1, 1)


def noise(images: Tensor, sigma: Tensor, generator: torch.Generator | None = None) -> Tensor:
    draws = torch.randn(images.shape, device=images.device, generator=generator)
    return (images + draws * per_image(sigma) / 255).clamp(0, 1)


def exposure(images: Tensor, stops: Tensor) -> Tensor:
    return (images * torch.exp2(per_image(stops) / GAMMA)).clamp(0, 1)


def blur(images: Tensor, sigma: Tensor) -> Tensor:
    """Blur with a Gaussian truncated at four sigma. At the edges, only pixels inside the image count."""
    rows, columns = (_gaussian(side, per_image(sigma)) for side in images.shape[2:])
    return (rows @ images @ columns.mT).clamp(0, 1)


def downscale(images: Tensor, factor: Tensor) -> Tensor:
    """Shrink with an antialiasing bilinear filter, then enlarge to the size that it had."""
    rows, columns = (_shrink_and_enlarge(side, per_image(factor)) for side in images.shape[2:])
    return (rows @ images @ columns.mT).clamp(0, 1)


def _gaussian(side: int, sigma: Tensor) -> Tensor:
    positions = torch.arange(side, device=sigma.device)
    distance = (positions[:, None] - positions).abs() / sigma.clamp(min=1e-3)
    return _unit_rows(torch.exp(-0.5 * distance.clamp(max=5) ** 2) * (distance <= 4))


def _shrink_and_enlarge(side: int, factor: Tensor) -> Tensor:
    small = (side / factor).round().clamp(min=1)
    centres = torch.arange(side, device=factor.device) + 0.5
    # Shrinking and enlarging both weight by distance in pixels of the small image. Rows beyond its size stay
    # zero.
    triangle = (1 - (centres[:, None] - centres * small / side).abs()).clamp(min=0)
    triangle = triangle * (centres[:, None] < small)
    return _unit_rows(triangle.mT) @ _unit_rows(triangle)


def _unit_rows(matrix: Tensor) -> Tensor:
    return matrix / matrix.sum(-1, keepdim=True).clamp(min=1e-12)
