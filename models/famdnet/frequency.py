"""The frequency stream: a filter that each image mixes for itself from learned bases."""

import torch
from torch import Tensor, nn

from ..common.precision import without_autocast
from .layers import StarReLU, feed_forward


class DynamicFilter(nn.Module):
    """Filters B×C×side×side maps in the Fourier domain, at twice their channels."""

    def __init__(self, channels: int, side: int, n_filters: int) -> None:
        super().__init__()
        wide, narrow = 2 * channels, channels // 4
        self.mixture = nn.Sequential(
            nn.Linear(channels, narrow, bias=False),
            StarReLU(),
            nn.Linear(narrow, n_filters * wide, bias=False),
            nn.Unflatten(1, (n_filters, wide)),
        )
        # Torch's default would mix the bases almost evenly, whatever the image.
        nn.init.kaiming_uniform_(self.mixture[2].weight, nonlinearity="linear")  # type: ignore[arg-type]
        # Filter × frequency × (real, imaginary). Fused optimisers take no complex parameters,
        # and a fourth dimension would be reordered with the convolutions' weights by channels-last.
        self.bases = nn.Parameter(0.02 * torch.randn(n_filters, side * (side // 2 + 1), 2))
        self.expand = nn.Sequential(nn.Conv2d(channels, wide, 1, bias=False), StarReLU())
        self.reduce = nn.Conv2d(wide, channels, 1, bias=False)
        self.feed_forward = feed_forward(channels)

    def forward(self, x: Tensor) -> Tensor:
        logits, wide = self.mixture(x.mean((2, 3))), self.expand(x)
        with without_autocast(x):
            spectrum = torch.fft.rfft2(wide, norm="ortho")
            filters = logits.float().softmax(1).mT @ self.bases.flatten(1)
            spectrum = spectrum * torch.view_as_complex(filters.view(*spectrum.shape, 2))
            filtered = torch.fft.irfft2(spectrum, s=x.shape[-2:], norm="ortho")
        return x + self.feed_forward(self.reduce(filtered))
