"""Finding the largest batch that fits, and copying a network at no cost in memory."""

import gc
import re
from collections.abc import Callable
from copy import deepcopy

import torch
from torch import nn

from ...core.console import say
from ...core.errors import InputError

# Only torch's own CUDA allocator has an error class for this. The libraries allocate for themselves.
OUT_OF_MEMORY = re.compile(
    "out of memory|can't allocate memory|ALLOC(ATION)?_FAILED|CUBLAS_STATUS_NOT_INITIALIZED"
    "|CUFFT_INTERNAL_ERROR|CUDNN_STATUS_NOT_INITIALIZED|unable to find (an engine|a valid cuDNN algorithm)",
    re.IGNORECASE,
)


def copy_sharing_weights(network: nn.Module) -> nn.Module:
    """Copy the network's modules, but not their tensors."""
    return deepcopy(network, {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())})


def halve_until_it_fits[T](attempt: Callable[[int], T], size: int) -> T:
    """Call `attempt(size)`, with half the size each time that it runs out of memory."""
    while True:
        try:
            return attempt(size)
        except RuntimeError as error:
            if not OUT_OF_MEMORY.search(str(error)):
                raise
            if size == 1:
                raise InputError(f"Not even one image fits in the device's memory: {error}") from None
        size = (size + 1) // 2
        say(f"Out of memory. Trying {size} images at a time.")
        gc.collect()
        torch.cuda.empty_cache()
