"""`torch.compile` for a network's repeated blocks, and what it needs of the machine."""

import os
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import nn

from ...core.errors import first_line


def compiler_fault(device: str) -> str:
    """What is plainly missing, with the remedy. Only a trial shows that the rest works."""
    cuda = device.startswith("cuda")
    if cuda and torch.cuda.get_device_capability(device) < (8, 0):
        return "Triton needs an Ampere card or a later one."
    if cuda and not find_spec("triton"):
        return "Triton is not installed. It comes with torch's CUDA builds for Linux."
    variable, programs = ("CC", ("gcc", "clang")) if cuda else ("CXX", ("g++", "clang++"))
    if not any(map(shutil.which, [os.environ[variable]] if variable in os.environ else programs)):
        return f"There is no compiler. Install {programs[0]}, or name one in {variable}."
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        return "Python.h is missing. Install Python's headers, which Debian calls python3-dev."
    return ""


def try_compiler(device: str) -> str:
    """Why a small block fails to compile and run, or nothing."""
    block = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.SiLU()).to(device)
    try:
        with compiling([block], device):
            block(torch.ones(2, 3, 8, 8, device=device)).sum().backward()
    except Exception as error:  # compilers share no narrower class
        return first_line(error)
    return ""


def compile_targets(network: nn.Module) -> list[nn.Module]:
    return list(getattr(network, "compile_targets", list)())


@contextmanager
def compiling(modules: list[nn.Module], device: torch.device | str) -> Iterator[None]:
    """The modules compile at their next call. They stay compiled, unless the block fails."""
    if fault := compiler_fault(str(device)):
        raise RuntimeError(fault)
    # Blocks of one class share their code, and each shape counts as a recompilation of it.
    torch._dynamo.config.recompile_limit = 256
    for module in modules:
        # With torch's own random kernels it draws the eager step's masks, so the two can be compared.
        module.forward = torch.compile(module.forward, dynamic=False, options={"fallback_random": True})
    try:
        yield
    except Exception:
        for module in modules:
            del module.forward
        raise
