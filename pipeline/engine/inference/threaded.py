"""Inference on the CPU, with a few images to each core.

That is about twice as fast as torch's own threads on a whole batch: the feature maps stay small, and no
core waits for another after every layer.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from threading import local
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from ..devices.memory import copy_sharing_weights, halve_until_it_fits
from .onednn import PreferOneDnn

PIXELS, MAX_IMAGES = 2 * 320**2, 16  # in one call
MAX_THREADS = 8  # more would queue for the interpreter's lock, so further cores go to torch's threads
# EfficientNet's blocks, which are known to run their layers in order.
CHAINS = [f"timm.models._efficientnet_blocks.{n}" for n in ("InvertedResidual", "DepthwiseSeparableConv")]


class ThreadedInference:
    """Calls `run(network, images)` on the parts of a batch side by side, and joins the results.

    The network must not change afterwards.
    """

    def __init__(self, network: nn.Module, run: Callable[[nn.Module, Tensor], Any]) -> None:
        self.network, self.run = fuse_for_cpu(network), run
        self.cores = torch.get_num_threads()
        self.count = min(self.cores, MAX_THREADS)
        self.threads, self.thread = ThreadPoolExecutor(self.count, "inference"), local()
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
        if not hasattr(self.thread, "network"):
            torch.set_num_threads(self.cores // self.count)  # for this thread
            # A network may keep things on itself during a call, so each thread has its own modules.
            self.thread.network = copy_sharing_weights(self.network) if self.count > 1 else self.network
        with PreferOneDnn():
            return self.run(self.thread.network, images)


def fuse_for_cpu(network: nn.Module) -> nn.Module:
    """Return a copy in which EfficientNet's batch norms are folded into their convolutions."""
    copy = copy_sharing_weights(network)
    for module in list(copy.modules()):
        if f"{type(module).__module__}.{type(module).__name__}" in CHAINS:
            _fold_batch_norms(module)
    return copy


def _fold_batch_norms(chain: nn.Module) -> None:
    for (_, conv), (name, norm) in pairwise(list(chain.named_children())):
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d) and norm.track_running_stats:
            statistics: Any = (norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias)
            conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
            setattr(chain, name, nn.Sequential(*norm.children()))  # timm keeps the activation in there
