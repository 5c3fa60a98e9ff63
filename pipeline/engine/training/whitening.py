"""A start from which a network without pretrained weights sees fine detail at once.

Random filters respond almost only to colour and shading, which have thousands of times the variance of
the detail that gives a forgery away. A short run ends before it has learned to look past them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

FLOOR = 1e-3  # of the mean variance; weaker directions are mostly rounding, and are not amplified further


@torch.no_grad()
def whiten_first_layers(network: nn.Module, images: Tensor) -> None:
    """Make the convolutions that read RGB see their patches of these B×3×S×S training images decorrelated."""
    first = [m for m in network.modules() if isinstance(m, nn.Conv2d) and m.weight.shape[1] == 3]
    hooks = [layer.register_forward_pre_hook(_whiten) for layer in first if layer.groups == 1]
    network.eval()(images)
    for hook in hooks:
        hook.remove()


def _whiten(layer: nn.Conv2d, inputs: tuple[Tensor]) -> None:
    patches = functional.unfold(inputs[0], layer.kernel_size, stride=layer.stride).transpose(0, 1).flatten(1)
    variances, directions = torch.linalg.eigh(patches.cov())
    gains = (variances.clamp(min=0) + FLOOR * variances.mean() + 1e-12).rsqrt()
    filters = functional.normalize(layer.weight.flatten(1)) @ (directions * gains) @ directions.T
    layer.weight.copy_(filters.view_as(layer.weight))
