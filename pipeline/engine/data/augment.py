"""Augmentation of float32 RGB batches in [0, 1], B×3×S×S, on the device and without changing shapes."""

import numpy as np
import torch
from torch import Tensor

from ...preprocess.degradations.batched import blur, channels_first, downscale, exposure, noise, per_image
from ..recipe import Recipe


def jpeg_qualities(recipe: Recipe, shape: tuple[int, ...], seed: int, epoch: int) -> np.ndarray:
    """Draw a JPEG quality for each image of an epoch, 0 for no compression. The loader applies them."""
    random = np.random.default_rng([seed, epoch, 1])
    qualities = random.integers(recipe.jpeg_min_quality, recipe.jpeg_max_quality, shape, endpoint=True)
    return qualities * (random.random(shape) < recipe.jpeg_probability)


def uniform(images: Tensor, low: float, high: float) -> Tensor:
    """Draw one uniform random number per image."""
    return low + (high - low) * torch.rand(len(images), device=images.device)


def flip(images: Tensor, probability: float) -> tuple[Tensor, Tensor]:
    """Mirror each image with this probability. Returns the images, and which were mirrored."""
    chosen = uniform(images, 0, 1) < probability
    return torch.where(per_image(chosen), images.flip(3), images), chosen


def translate(images: Tensor, share: float) -> Tensor:
    """Shift by whole pixels, repeating the edge. Interpolation would blur some images more than others."""
    count, _, side, _ = images.shape
    reach = round(share * side)
    moves = torch.randint(-reach, reach + 1, (2, count, 1), device=images.device)
    rows, columns = (torch.arange(side, device=images.device) + moves).clamp(0, side - 1)
    which = torch.arange(count, device=images.device)
    pixels = images.permute(0, 2, 3, 1)
    return channels_first(pixels[which[:, None, None], rows[:, :, None], columns[:, None]])


def distort(images: Tensor, recipe: Recipe) -> Tensor:
    """Apply the recipe's colour, blur, downscale and noise augmentations, which move nothing in the image."""
    if recipe.hue or recipe.saturation or recipe.value:
        turns, saturation, value = (
            uniform(images, -x, x) for x in (recipe.hue, recipe.saturation, recipe.value)
        )
        images = shift_hsv(images, turns, 1 + saturation, 1 + value)
    for change, low, high in (
        (contrast, 1 - recipe.contrast, 1 + recipe.contrast),
        (exposure, -recipe.exposure, recipe.exposure),
        (blur, 0, recipe.blur),
        (downscale, 1, recipe.downscale),
        (noise, 0, recipe.noise),
    ):
        if low != high:
            chosen = uniform(images, 0, 1) < recipe.degrade_probability
            images = torch.where(per_image(chosen), change(images, uniform(images, low, high)), images)
    return images


def contrast(images: Tensor, gain: Tensor) -> Tensor:
    mean = images.mean((1, 2, 3), keepdim=True)
    return (mean + (images - mean) * per_image(gain)).clamp(0, 1)


def shift_hsv(images: Tensor, turns: Tensor, saturation_gain: Tensor, value_gain: Tensor) -> Tensor:
    red, green, blue = images.split(1, dim=1)
    value = red.maximum(green).maximum(blue)
    chroma = value - red.minimum(green).minimum(blue)
    sector = torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    sixths = torch.where(value == red, green - blue, sector) / chroma.clamp(min=1e-6) + 6 * per_image(turns)
    saturation = (chroma / value.clamp(min=1e-6) * per_image(saturation_gain)).clamp(max=1)
    k = (torch.arange(5, 0, -2, device=images.device).view(3, 1, 1) + sixths) % 6
    return (value * per_image(value_gain)).clamp(max=1) * (1 - saturation * k.minimum(4 - k).clamp(0, 1))
