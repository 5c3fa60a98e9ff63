"""`Hardware`, resolved for this machine."""

import os
import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

import numpy as np
import torch
from joblib import cpu_count
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ...core.gpus import find_device
from .hardware import Hardware

LONG_RUN = 500_000  # images; fewer do not repay minutes of compiling and of cuDNN's search


class Runtime:
    def __init__(self, hardware: Hardware, images: int) -> None:
        """`images` is how many will pass through the network, which decides what is worth preparing."""
        self.hardware = hardware
        self.device = torch.device(find_device(hardware.device))
        self.cuda = self.device.type == "cuda"
        self.precision = self._best_precision() if hardware.precision == "auto" else hardware.precision
        self.graphs = self.cuda and hardware.cuda_graphs
        wanted = self.cuda and images >= LONG_RUN if hardware.tune is None else hardware.tune
        self.tunes = wanted and not hardware.deterministic  # tuning picks kernels by timing them
        spare_cores = cpu_count() // 4 if self.device.type == "cpu" else cpu_count() - 1
        self.workers = hardware.workers or min(max(spare_cores, 1), 16)

    @property
    def name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.cuda else self.device.type

    def place(self, network: nn.Module) -> nn.Module:
        network.to(self.device)
        # Only convolutions: other 4-D parameters may be viewed in ways that need their layout.
        for module in network.modules():
            if isinstance(module, nn.Conv2d) and self.device.type != "mps":
                module.weight.data = module.weight.data.to(memory_format=torch.channels_last)
        return network

    def autocast(self) -> AbstractContextManager:
        if self.precision == "float32":
            return ExitStack()
        # A graph must cast the weights afresh on every replay.
        return torch.autocast(self.device.type, getattr(torch, self.precision), cache_enabled=False)

    def seed(self, *keys: int) -> None:
        seed = int(np.random.SeedSequence(keys).generate_state(1)[0])
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002 (a user's network may draw from it)
        torch.default_generator.manual_seed(seed)  # torch.manual_seed is too slow to call at every step
        if self.device.type != "cpu":
            torch.get_device_module(self.device).manual_seed(seed)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Set torch's process-wide switches, and put them back afterwards."""
        with ExitStack() as stack:
            _switch(stack, torch.backends.cudnn, "benchmark", self.tunes)
            if self.precision == "float32":  # by default cuDNN rounds its operands to 10 bits
                _switch(stack, torch.backends.cudnn, "allow_tf32", False)
                _switch(stack, torch.backends.cuda.matmul, "allow_tf32", False)
            if self.cuda:
                stack.enter_context(torch.cuda.device(self.device))
            if self.hardware.deterministic:
                os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
                stack.callback(
                    torch.use_deterministic_algorithms,
                    torch.are_deterministic_algorithms_enabled(),
                    warn_only=torch.is_deterministic_algorithms_warn_only_enabled(),
                )
                # Torch names an operation that has no deterministic kernel. In this mode it would leave
                # fused attention as it is, so that is turned off.
                torch.use_deterministic_algorithms(True, warn_only=True)
                stack.enter_context(sdpa_kernel(SDPBackend.MATH))
            yield

    def _best_precision(self) -> str:
        if not self.cuda:
            return "float32"
        return "bfloat16" if torch.cuda.get_device_capability(self.device) >= (8, 0) else "float16"


def _switch(stack: ExitStack, owner: object, name: str, value: bool) -> None:
    stack.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)
