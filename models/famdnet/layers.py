"""Small parts of FAMDnet. Feature maps are B×C×H×W."""

import torch
from torch import Tensor, nn


def conv_unit(channels: int, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation),
        nn.BatchNorm2d(channels),
        nn.LeakyReLU(0.2, inplace=True),
    )


def feed_forward(channels: int) -> nn.Sequential:
    return nn.Sequential(conv_unit(channels, dilation=2), conv_unit(channels))


def standardise(x: Tensor, dims: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """The float32 map with mean 0 and deviation 1 over `dims`, and the deviation that it had."""
    variance, mean = torch.var_mean(x.float(), dims, correction=0, keepdim=True)
    deviation = (variance + 1e-8).sqrt()
    return (x - mean) / deviation, deviation


class StarReLU(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.bias, self.scale, x.float().relu().square())  # squares overflow float16


class SimAM(nn.Module):
    """Attention without parameters: a value counts more the further it lies from its channel's mean."""

    def forward(self, x: Tensor) -> Tensor:
        x = x.float()
        energy = (x - x.mean((2, 3), keepdim=True)).square()
        variance = energy.sum((2, 3), keepdim=True) / (x.shape[2] * x.shape[3] - 1)
        return x * torch.sigmoid(energy / (4 * (variance + 1e-4)) + 0.5)
