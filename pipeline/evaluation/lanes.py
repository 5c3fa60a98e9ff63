"""Inference on the CPU, with a few images to each core.

That is over twice as fast as torch's own threads on a whole batch: the feature maps stay in the core's
cache, and no core waits for another after every layer.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial
from threading import local
from typing import Any

import torch
from torch import Tensor, nn

from ..training.memory import halve_until_it_fits

PIXELS, MOST_IMAGES = 2 * 320**2, 16  # in one call
MOST_LANES = 8  # more would queue for the interpreter's lock, so further cores go to torch's threads


class Lanes:
    """Calls `run(network, images)` on the parts of a batch side by side, and joins the results."""

    def __init__(self, network: nn.Module, run: Callable[[nn.Module, Tensor], Any]) -> None:
        self.network, self.run = network, run
        self.cores = torch.get_num_threads()
        self.count = min(self.cores, MOST_LANES)
        self.threads, self.lane = ThreadPoolExecutor(self.count, "lane"), local()
        self.fitting = MOST_IMAGES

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
            self.lane.network = _twin(self.network)
        return self.run(self.lane.network, images)


def _twin(network: nn.Module) -> nn.Module:
    """The same tensors in modules of its own, since a network may keep things on itself during a call."""
    twin = deepcopy(network, {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())})
    for module in twin.modules():
        if isinstance(module, nn.Conv2d) and module.kernel_size == (1, 1):
            # This changes no result, but makes a lone thread use oneDNN and not a far slower kernel.
            module.dilation = (2, 2)
    return twin
