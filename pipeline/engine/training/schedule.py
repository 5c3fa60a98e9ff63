"""The learning rate as a function of where the run stands, so that a checkpoint need not hold a scheduler."""

import math
from collections.abc import Sequence

from ..recipe import Recipe


def learning_rate(recipe: Recipe, step: int, steps: int, val_losses: Sequence[float]) -> float:
    """The rate of `step`, counted from 0, of `steps` in all. `val_losses` are the finished epochs'."""
    factor, done = recipe.rate_factor, step / steps
    match recipe.schedule:
        case "constant":
            share = 1.0
        case "step":
            share = factor ** (step * recipe.rate_stages // steps)
        case "linear":
            share = factor + (1 - factor) * (1 - done)
        case "cosine":
            share = factor + (1 - factor) * (1 + math.cos(math.pi * done)) / 2
        case "plateau":
            share = factor ** _plateaus(val_losses, patience=round(recipe.patience_share * recipe.epochs))
    warmed = min(1, (step + 1) / max(1, recipe.warmup_share * steps))
    return recipe.learning_rate * share * warmed


def _plateaus(losses: Sequence[float], patience: int) -> int:
    best, stalled, plateaus = math.inf, 0, 0
    for loss in losses:
        best, stalled = (loss, 0) if loss < best * (1 - 1e-4) else (best, stalled + 1)
        if stalled > patience:
            stalled, plateaus = 0, plateaus + 1
    return plateaus
