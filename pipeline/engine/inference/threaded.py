"""Inference on the CPU, with a few images to each core.

That is about twice as fast as torch's own threads on a whole batch: the feature maps stay small, and no
core waits for another after every layer.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial
from itertools import pairwise
from threading import local
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_weights

from ..devices.memory import halve_until_it_fits, keep_freed_memory

PIXELS, MAX_IMAGES = 2 * 320**2, 16  # in one call
MAX_THREADS = 8  # more would queue for the interpreter's lock, so further cores go to torch's threads
IDLE_DILATION = (2, 2)  # changes no result of a 1×1 kernel, but torch gives a dilated one to oneDNN
FEW_VALUES = 2**15  # do not repay setting oneDNN up
# EfficientNet's blocks, which are known to run their layers in order.
CHAINS = [f"timm.models._efficientnet_blocks.{n}" for n in ("InvertedResidual", "DepthwiseSeparableConv")]


class ThreadedInference:
    """Calls `run(network, images)` on the parts of a batch side by side, and joins the results.

    The network must not change afterwards.
    """

    def __init__(self, network: nn.Module, run: Callable[[nn.Module, Tensor], Any]) -> None:
        keep_freed_memory()
        self.network, self.run = fuse_for_cpu(network), run
        self.cores = torch.get_num_threads()
        self.count = min(self.cores, MAX_THREADS)
        self.threads, self.lane = ThreadPoolExecutor(self.count, "lane"), local()
        self.fitting = MAX_IMAGES

    def __call__(self, images: Tensor) -> Any:
        size = min(max(PIXELS // images[0, 0].numel(), 1), self.fitting)
        return halve_until_it_fits(partial(self._in_parts, images), size)

    def _in_parts(self, images: Tensor, size: int) -> Any:
        self.fitting = size
        parts = list(self.threads.map(self._part, images.split(size)))
        if isinstance(parts[0], Tensor):
            return torch.cat(parts)
        return tuple(map(torch.cat, zip(*parts, strict=True)))

    def _part(self, images: Tensor) -> Any:
        if not hasattr(self.lane, "network"):
            torch.set_num_threads(self.cores // self.count)  # of this thread
            self.lane.network = _copy_sharing_weights(self.network) if self.count > 1 else self.network
        return self.run(self.lane.network, images)


def _copy_sharing_weights(network: nn.Module) -> nn.Module:
    """The same tensors in modules of its own, since a network may keep things on itself during a call."""
    return deepcopy(network, {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())})


def fuse_for_cpu(network: nn.Module) -> nn.Module:
    twin = _copy_sharing_weights(network)
    for module in list(twin.modules()):
        if f"{type(module).__module__}.{type(module).__name__}" in CHAINS:
            _fold_batch_norms(module)
        elif torch.backends.mkldnn.is_available():
            _send_to_onednn(module)
    return twin


def _send_to_onednn(module: nn.Module) -> None:
    """It multiplies matrices twice as fast on AMD's cores as the kernels that torch would choose."""
    if isinstance(module, nn.Conv2d) and module.kernel_size == (1, 1):
        module.dilation = IDLE_DILATION
    elif type(module) is nn.Linear:
        module.__class__ = _ConvolvedLinear


class _ConvolvedLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if input.numel() < FEW_VALUES:
            return super().forward(input)
        column = input.reshape(1, -1, 1, self.in_features).permute(0, 3, 1, 2)
        output = functional.conv2d(column, self.weight[..., None, None], self.bias, dilation=IDLE_DILATION)
        return output.permute(0, 2, 3, 1).reshape(*input.shape[:-1], -1)


def _fold_batch_norms(chain: nn.Module) -> None:
    for (_, conv), (name, norm) in pairwise(list(chain.named_children())):
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d) and norm.track_running_stats:
            statistics: Any = (norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias)
            conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
            setattr(chain, name, nn.Sequential(*norm.children()))  # timm keeps the activation in there
