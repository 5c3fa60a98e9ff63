"""Fused optimisers whose rates and state are tensors on the device, as a CUDA graph needs them."""

import warnings
from collections import defaultdict

import torch
from torch import nn

from ..devices.runtime import Runtime
from ..recipe import Recipe


def make_optimiser(network: nn.Module, recipe: Recipe, runtime: Runtime) -> torch.optim.Optimizer:
    """Each group's `lr` starts at zero, and `rate_share` says how much of the scheduled rate it takes."""
    pretrained = set(getattr(network, "pretrained_parameters", list)())
    members = defaultdict(list)
    for parameter in network.parameters():
        if parameter.requires_grad:
            share = recipe.pretrained_rate_share if parameter in pretrained else 1.0
            members[share, recipe.weight_decay if parameter.ndim > 1 else 0.0].append(parameter)
    groups = [
        {
            "params": params,
            "rate_share": share,
            "weight_decay": decay,
            "lr": torch.zeros((), device=runtime.device),
        }
        for (share, decay), params in members.items()
    ]
    optimiser: torch.optim.Optimizer
    if recipe.optimiser == "sgd":
        optimiser = torch.optim.SGD(
            groups, momentum=recipe.momentum, nesterov=recipe.momentum > 0, fused=True
        )
    else:
        adam = torch.optim.AdamW if recipe.optimiser == "adamw" else torch.optim.Adam
        optimiser = adam(groups, betas=(recipe.momentum, 0.999), fused=True, capturable=runtime.graphs)
    _create_state(optimiser)
    return optimiser


def _create_state(optimiser: torch.optim.Optimizer) -> None:
    """Torch makes the state during the first step. One at rate zero moves nothing, and zeros mean unused."""
    for group in optimiser.param_groups:
        for parameter in group["params"]:
            parameter.grad = torch.zeros_like(parameter)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*capturable=True")
        optimiser.step()
    optimiser.zero_grad()
    for state in optimiser.state.values():
        for tensor in state.values():
            tensor.zero_()
