"""Trying a user's classifier on one small batch, so that its mistakes show before anything is cropped."""

import torch
from torch import Tensor, nn

from ...core.errors import InputError, first_line
from ..methods import Method
from ..recipe import Recipe
from .tasks import Classification

BATCH = 4


def try_classifier(network: nn.Module, method: Method, view: str) -> None:
    """Run `forward`, `augment` and `loss` on noise. Raises ValueError with what went wrong."""
    side = min(int(view), getattr(network, "input_size", int(view)))
    images, labels = torch.rand(BATCH, 3, side, side), torch.arange(BATCH).float() % 2
    task = Classification(Recipe(epochs=1, batch_size=BATCH, learning_rate=1), method)
    try:
        with torch.no_grad():
            _check_logits(network.eval()(images))
        if method.augment or method.loss:
            task.losses(network.train(), *task.augment(images, labels, torch.tensor(False)))
    except (InputError, RuntimeError) as error:
        raise ValueError(f"on {BATCH} images of {side} px: {first_line(error)}") from error


def _check_logits(logits: object) -> None:
    found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
    if found != (BATCH,):
        raise InputError(
            f"the network must return logits of shape ({BATCH},), and not {found}. "
            "Use `.squeeze(1)` for one output, or the fake logit minus the real one for two."
        )
