"""Degrading stored images. Only the kinds that need torch import it."""

import zlib

import numpy as np

from .jpeg import jpeg
from .kinds import OWN, check_amount, own_module


def degrade(images: np.ndarray, kind: str, amount: float, seed: int) -> np.ndarray:
    """N×H×W×3 uint8 RGB to the same. `kinds.scales` has the units."""
    check_amount(kind, amount)
    if kind == "jpeg":
        return np.array([jpeg(image, amount) for image in images], np.uint8).reshape(images.shape)

    if kind in OWN:
        random = np.random.default_rng(seed)
        return np.array([own_module(kind).degrade(image, amount, random) for image in images], np.uint8)

    import torch

    from . import batched

    generator = torch.Generator().manual_seed(seed)
    options = {"generator": generator} if kind == "noise" else {}
    result = np.empty_like(images)
    for i, image in enumerate(images):  # one at a time, since a video's crops as floats can be gigabytes
        floats = batched.to_floats(torch.tensor(image[None].copy()))
        degraded = getattr(batched, kind)(floats, torch.tensor([float(amount)]), **options)
        result[i] = degraded[0].mul(255).round().byte().permute(1, 2, 0).numpy()
    return result


def degrade_one(kind: str, amount: float, seed: int, image: np.ndarray) -> np.ndarray:
    """One H×W×3 image. Its noise follows from the seed and its pixels, so from no order of reading."""
    return degrade(image[None], kind, amount, zlib.crc32(image.tobytes(), seed))[0]
