"""Ways to join the RGB and frequency streams, both B×C×H×W, into one map of that shape."""

import torch
from torch import Tensor, nn

from ..common.precision import without_autocast
from .attention import CrossCovarianceAttention, LinearAngularAttention
from .layers import standardise

SUMMARY_DEVIATION = 0.7  # at 1, the largest product of two summaries could saturate its softmax


class ChannelSummary(nn.Module):
    """B×N×C tokens to B×C. Unscaled, it is so small that the softmax of two summaries' product is flat."""

    def __init__(self, channels: int, scaled: bool) -> None:
        super().__init__()
        self.scaled = scaled
        self.of_mean, self.of_max = (
            nn.Sequential(nn.Linear(channels, channels // 2), nn.ReLU(), nn.Linear(channels // 2, channels))
            for _ in range(2)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        summary = self.of_mean(tokens.mean(1)) + self.of_max(tokens.amax(1))
        return SUMMARY_DEVIATION * standardise(summary, (1,))[0] if self.scaled else summary


class SpatialGate(nn.Sequential):
    """B×2×H×W channel means and maxima to B×(H·W) weights, by a softmax over the positions.

    Unscaled, they sum to 1, and adding one part in 6,400 changes nothing in bfloat16. Scaled, a weight
    is 2s / (s + 1/6,400), which is 1 at an average position and stays below 2. The planes are then
    standardised too, so that the lone ReLU cannot start dead.
    """

    def __init__(self, scaled: bool) -> None:
        super().__init__(nn.Conv2d(2, 1, 3, padding=1), nn.ReLU(), nn.Conv2d(1, 1, 3, padding=1))
        self.scaled = scaled
        for convolution in (self[0], self[2]):
            nn.init.kaiming_uniform_(convolution.weight)  # type: ignore[arg-type]

    def forward(self, input: Tensor) -> Tensor:
        planes = standardise(input, (2, 3))[0] if self.scaled else input
        weights = super().forward(planes).flatten(1).float().softmax(1)
        return 2 * weights / (weights + 1 / weights.shape[1]) if self.scaled else weights


class AttentionFusion(nn.Module):
    def __init__(self, channels: int, scaled: bool = True) -> None:
        super().__init__()
        self.rgb_attention = LinearAngularAttention(channels)
        self.frequency_attention = CrossCovarianceAttention(channels)
        self.rgb_summary = ChannelSummary(channels, scaled)
        self.frequency_summary = ChannelSummary(channels, scaled)
        self.gate = SpatialGate(scaled)

    def forward(self, rgb: Tensor, frequency: Tensor) -> Tensor:
        size = rgb.shape[-2:]
        a = self.rgb_attention(rgb.flatten(2).mT)
        b = self.frequency_attention(frequency.flatten(2).mT)
        of_a, of_b = self.rgb_summary(a), self.frequency_summary(b)
        with without_autocast(a):
            affinity = of_a.float()[:, :, None] * of_b.float()[:, None]

        # The streams share the gate, so they pass it as one batch.
        both = torch.cat([a, b])
        mixed = both @ torch.cat([affinity, affinity.mT]).softmax(-1).mT
        pooled = torch.stack([mixed.mean(-1), mixed.amax(-1)], 1).unflatten(2, size)
        gate = self.gate(pooled)
        a, b = torch.addcmul(both, both, gate[..., None].to(both.dtype)).chunk(2)
        return rgb + (a + b).mT.unflatten(2, size)


class Concatenation(nn.Module):
    """Stands in for attention fusion in the ablation. Scaled, it has the same residual."""

    def __init__(self, channels: int, scaled: bool = True) -> None:
        super().__init__()
        self.scaled = scaled
        self.merge = nn.Conv2d(2 * channels, channels, 1)

    def forward(self, rgb: Tensor, frequency: Tensor) -> Tensor:
        merged = self.merge(torch.cat([rgb, frequency], 1))
        return rgb + merged if self.scaled else merged
