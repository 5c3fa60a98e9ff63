"""Degradations of stored images, by name. Only the kinds that need torch import it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.errors import InputError
from ...core.plugins import load_plugin, plugin_entry
from ...store.steps import plugin_hash, step_key
from .strengths import RANGES

VIDEO_CODEC = "x264"  # the one kind that changes whole videos, whose faces are then found again


@dataclass(frozen=True)
class Degradation:
    """One way to make an image worse, and the scale of its `amount`."""

    # Takes an H×W×3 uint8 RGB image, the amount and a seeded generator. Returns the same shape and dtype.
    degrade: Callable[[np.ndarray, float, np.random.Generator], np.ndarray]
    unit: str
    lowest: float
    highest: float


def _jpeg(image: np.ndarray, quality: float, random: np.random.Generator) -> np.ndarray:
    from .jpeg import jpeg

    return jpeg(image, quality)


def _as_in_training(kind: str, image: np.ndarray, amount: float, random: np.random.Generator) -> np.ndarray:
    import torch

    from . import batched

    seed = random.bit_generator.seed_seq.entropy  # type: ignore[attr-defined]
    options = {"generator": torch.Generator().manual_seed(seed)} if kind == "noise" else {}
    floats = batched.to_floats(torch.tensor(image[None].copy()))
    degraded = getattr(batched, kind)(floats, torch.tensor([float(amount)]), **options)
    return np.ascontiguousarray(degraded[0].mul(255).round().byte().permute(1, 2, 0).numpy())


_UNITS = {"blur": "px", "noise": "grey levels", "downscale": "factor", "exposure": "stops"}
BUILT_IN = {"jpeg": Degradation(_jpeg, "quality", *RANGES["jpeg"])} | {
    kind: Degradation(partial(_as_in_training, kind), unit, *RANGES[kind]) for kind, unit in _UNITS.items()
}


def find_degradation(kind: str) -> Degradation:
    if found := load_plugin(kind, Degradation) or BUILT_IN.get(kind):
        return found
    raise InputError(
        f"There is no kind {kind}. Use {VIDEO_CODEC}, {', '.join(BUILT_IN)}, or write plugins/{kind}.py."
    )


def code_of(kind: str) -> str:
    """Return the part of a key that identifies this degradation's code."""
    entry = plugin_entry(kind)
    return step_key("degrade") + (entry and f", own {plugin_hash(entry, 'degrade')}")


def check_amount(kind: str, amount: float) -> None:
    scale = find_degradation(kind)
    if not scale.lowest <= amount <= scale.highest:
        raise InputError(
            f"The amount of {kind} ({scale.unit}) must be from {scale.lowest} to {scale.highest}, "
            f"not {amount}."
        )


def degrader(kind: str, amount: float) -> Callable[[np.ndarray, int], np.ndarray]:
    """Return a function that degrades an H×W×3 uint8 RGB image, given the image and a seed."""
    check_amount(kind, amount)
    function = find_degradation(kind).degrade

    def degrade(image: np.ndarray, seed: int) -> np.ndarray:
        result = function(image.copy(), amount, np.random.default_rng(seed))
        if not isinstance(result, np.ndarray) or (result.shape, result.dtype) != (image.shape, np.uint8):
            found = f"{result.dtype} {result.shape}" if hasattr(result, "dtype") else type(result).__name__
            raise InputError(f"{plugin_entry(kind)}: `degrade` must return uint8 {image.shape}, not {found}.")
        return np.ascontiguousarray(result)

    return degrade


def seeded_by_pixels(kind: str, amount: float, seed: int) -> Callable[[np.ndarray], np.ndarray]:
    """Like `degrader`, but seeded by each image's pixels, so that the order of reading has no effect."""
    degrade = degrader(kind, amount)
    return lambda image: degrade(image, zlib.crc32(image.tobytes(), seed))
