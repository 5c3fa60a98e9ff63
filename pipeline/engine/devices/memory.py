"""Finding the largest batch that fits, and reusing its memory."""

import ctypes
import gc
import platform
import re
from collections.abc import Callable
from typing import TypeVar

import torch

from ...core.console import say
from ...core.errors import InputError

T = TypeVar("T")
# For glibc's `mallopt`: its M_TRIM_THRESHOLD and M_TOP_PAD in bytes, and M_MMAP_MAX.
RETENTION = {-1: 2**30, -2: 2**26, -4: 0}
# Only torch's own CUDA allocator has an error class for this. The libraries allocate for themselves.
OUT_OF_MEMORY = re.compile(
    "out of memory|can't allocate memory|ALLOC(ATION)?_FAILED|CUBLAS_STATUS_NOT_INITIALIZED"
    "|CUFFT_INTERNAL_ERROR|CUDNN_STATUS_NOT_INITIALIZED|unable to find (an engine|a valid cuDNN algorithm)",
    re.IGNORECASE,
)


def keep_freed_memory() -> None:
    """By default each large feature map goes back to the kernel, and the next is mapped page by page."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in RETENTION.items():
            ctypes.CDLL(None).mallopt(option, size)


def halve_until_it_fits(attempt: Callable[[int], T], size: int) -> T:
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
