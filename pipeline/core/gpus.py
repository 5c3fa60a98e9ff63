"""Which GPUs torch can really use. The driver's count includes cards that crash at the first kernel."""

import os
import re
import warnings
from collections import deque
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from .console import say
from .errors import InputError, first_line
from .imports import paused_gc

NVIDIA_DRIVER = Path("/dev/nvidiactl")
BUILDS = "pytorch.org/get-started lists the builds"


class Gpu(NamedTuple):
    device: str  # such as cuda:0
    name: str = ""
    uuid: str = ""
    memory: int = 0  # bytes
    fault: str = ""  # why it cannot be used, and the remedy


@cache
def try_gpu(index: int, in_use: frozenset[str] = frozenset()) -> Gpu:
    """Test a GPU with one kernel of each library that the networks need.

    This starts CUDA in the calling process. A card whose UUID is in `in_use` already serves one of our runs,
    so it is not tested.
    """
    import torch

    device = f"cuda:{index}"
    if not torch.backends.cuda.is_built():
        remedy = f"Install torch and torchvision with CUDA: {BUILDS}."
        return Gpu(device, fault=f"This machine has an NVIDIA driver, but torch lacks CUDA. {remedy}")
    try:
        with warnings.catch_warnings(action="ignore"):
            card = torch.cuda.get_device_properties(index)
            if str(card.uuid) not in in_use:
                with torch.cuda.device(index):
                    ones = torch.ones(1, 1, 8, 8, device=device)
                    torch.fft.rfft2(torch.conv2d(ones @ ones, ones, padding=4)).abs().sum().item()
    except Exception as error:  # starting CUDA raises errors that share no narrower class
        return _broken(index, first_line(error))
    return Gpu(device, card.name, str(card.uuid), card.total_memory)


def _broken(index: int, cause: str) -> Gpu:
    import torch

    if re.search("memory|busy|ALLOC|NOT_INITIALIZED|No CUDA GPUs", cause):
        remedy = "Another program or job holds it: see nvidia-smi."
    elif re.search("driver|cudaGetDeviceCount", cause, re.IGNORECASE):
        remedy = (
            f"Install an NVIDIA driver for CUDA {torch.version.cuda}, "
            f"or torch and torchvision built for the CUDA that nvidia-smi shows: {BUILDS}."
        )
    else:
        remedy = (
            f"This torch is built for CUDA {torch.version.cuda}. For a V100 or an older card, "
            f"install torch and torchvision built for CUDA 12.6: {BUILDS}."
        )
    return Gpu(f"cuda:{index}", fault=f"cuda:{index} cannot run torch's kernels ({cause}). {remedy}")


def candidates(wanted: str) -> list[int]:
    """Return the indices of the GPUs that the setting `device` allows, whether or not they work."""
    if wanted == "cpu":
        return []
    with paused_gc():
        import torch

    # Torch may count no cards because of the fault that we want to report, so try one anyway.
    unseen = NVIDIA_DRIVER.exists() and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1")
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count() or unseen)]
    present = [*cards, *["mps"] * torch.backends.mps.is_available(), "cpu"]
    if wanted != "auto" and (wanted if wanted != "cuda" else "cuda:0") not in present:
        raise InputError(f"There is no device {wanted}. This machine has: {', '.join(present)}.")
    return [index for index, card in enumerate(cards) if wanted in ("auto", "cuda", card)]


@cache
def survey(wanted: str, in_use: frozenset[str] = frozenset()) -> list[Gpu]:
    """Test each candidate GPU in a separate process, so that the caller holds no GPU memory."""

    def try_in_process(index: int) -> Gpu:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            try:
                return process.submit(try_gpu, index, in_use).result()
            except BrokenProcessPool:
                return _broken(index, "the trial crashed")

    with ThreadPoolExecutor() as threads:
        return list(threads.map(try_in_process, candidates(wanted)))


def usable(gpus: list[Gpu], cpu_will_do: bool) -> list[Gpu]:
    """Return the GPUs that work, and print the faults of the others.

    Raises InputError if all are faulty and `cpu_will_do` is False.
    """
    working = [gpu for gpu in gpus if not gpu.fault]
    if gpus and not working and not cpu_will_do:
        raise InputError(f"{gpus[0].fault} To go on without a GPU, set hardware.device to cpu.")
    for gpu in gpus:
        if gpu.fault:
            say(f"{gpu.fault} Going on without it.")
    return working


@cache
def find_device(wanted: str, start: int = 0) -> str:
    """Pick this process's device: the first working GPU from index `start` on, else MPS or the CPU."""
    tried, indices = [], deque(candidates(wanted))
    indices.rotate(-start)
    for index in indices:
        tried.append(try_gpu(index))
        if not tried[-1].fault:
            break
    if working := usable(tried, cpu_will_do=wanted == "auto"):
        return working[0].device
    import torch

    return "mps" if wanted != "cpu" and torch.backends.mps.is_available() else "cpu"
