"""FMSI's operators on spectra. Maps are real, B×C×H×W."""

import math

import torch
from torch import Tensor, nn


def _mirrored(x: Tensor, dims: tuple[int, ...]) -> Tensor:
    """x[-n] for every index n along `dims`, modulo their sizes."""
    return x.flip(dims).roll((1,) * len(dims), dims)


def _half_gain(keep: Tensor, dims: tuple[int, ...]) -> Tensor:
    """The gain for `_filter` that equals masking a full spectrum by `keep` and taking the real part.

    Taking the real part averages each bin with its mirror image, so half of the spectrum suffices.
    """
    return ((keep + _mirrored(keep, dims)) / 2).narrow(dims[-1], 0, keep.shape[dims[-1]] // 2 + 1)


def _filter(x: Tensor, gain: Tensor, dims: tuple[int, ...]) -> Tensor:
    spectrum = torch.fft.rfftn(x.float(), dim=dims, norm="ortho")
    return torch.fft.irfftn(spectrum * gain, s=[x.shape[d] for d in dims], dim=dims, norm="ortho")


class FrequencyMask(nn.Module):
    """In training, zeroes a share `ratio` of an image's spectrum, the same bins in all channels.

    Each image is masked with this `probability`. Scoring sees whole spectra, so training must see some.
    """

    def __init__(self, ratio: float, probability: float = 1.0) -> None:
        super().__init__()
        self.ratio, self.probability = ratio, probability

    def draw(self, images: Tensor) -> Tensor:
        """B×1×H×W, with 0 at the masked bins and 1 elsewhere."""
        batch, _, height, width = images.shape
        count = math.ceil(round(self.ratio * height * width, 6))  # 0.07 × 100 is just above 7 in floats
        lots = torch.rand(batch, height * width, device=images.device)
        lots[:, 0].fill_(-1)  # never the mean, without which the image is black and half negative
        masked = lots.topk(count, sorted=False).indices
        return torch.ones_like(lots).scatter_(1, masked, 0.0).view(batch, 1, height, width)

    def forward(self, images: Tensor) -> Tensor:
        if not self.training or self.ratio == 0:
            return images
        masked = _filter(images, _half_gain(self.draw(images), (2, 3)), (2, 3))
        chosen = torch.rand(len(images), 1, 1, 1, device=images.device) < self.probability
        return torch.where(chosen, masked, images)


class HighPass(nn.Module):
    """Zeroes the central half of the centred spectrum along each of `dims`, which all have this `size`."""

    gain: Tensor

    def __init__(self, size: int, dims: tuple[int, ...]) -> None:
        super().__init__()
        self.dims = dims
        keep = torch.ones([size if d in dims else 1 for d in range(4)])
        centre = slice(size // 2 - size // 4, size // 2 + size // 4)
        keep[tuple(centre if d in dims else slice(None) for d in range(4))] = 0
        gain = _half_gain(torch.fft.ifftshift(keep, dims), dims)
        self.register_buffer("gain", gain[0].contiguous(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return _filter(x, self.gain, self.dims)


class SpectralConv(nn.Module):
    """Separate 1×1 convolutions on the real and imaginary parts of a map's spectrum, transformed back.

    Those parts are the spectra of the map's even and odd parts, and a 1×1 convolution commutes with
    the transform. So the result needs no FFT.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.real = nn.Conv2d(channels, channels, 1, bias=False)
        self.imaginary = nn.Conv2d(channels, channels, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        even = (x + _mirrored(x, (2, 3))) / 2
        return self.real(even) + self.imaginary(x - even)
