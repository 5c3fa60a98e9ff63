"""What a network costs: operations, and time on this machine."""

import math
import platform
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from statistics import median
from time import perf_counter
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from ...store.formats import format_tag
from ..data.samples import Samples
from ..devices.graphs import prepare
from ..devices.runtime import Runtime
from .predictor import Predictor, finds_boxes

IMAGES = 3072  # as in SpectraNet's Table 2
REPEATS = 20


def measure_cost(predictor: Predictor, samples: Samples) -> dict[str, Any]:
    """Times are taken after warming up, with the images already on the device."""
    network, runtime = predictor.network, predictor.runtime
    # There are several batches if so many images turn out not to fit.
    (_, batch), *_ = predictor.batches(replace(samples, rows=samples.rows.iloc[[0] * predictor.batch_size]))
    image = batch[:1]
    cost: dict[str, Any] = {"format": format_tag("cost"), "hardware": _hardware(runtime)}
    cost["gflops"] = cost["deployed_gflops"] = _gflops(lambda: network(image))
    if finds_boxes(network):
        twin: Any = copy(network)
        boxes, classes = image.new_zeros((1, 0, 4)), image.new_zeros((1, 0), dtype=torch.long)
        cost["gflops"] = _gflops(lambda: twin.loss(image, boxes, classes))
        twin.forward = prepare(predictor.eager, [image], runtime)
        times = [_seconds(lambda: twin.detect(image), runtime) for _ in range(3 + REPEATS)]
        return cost | {"latency_ms": 1000 * median(times[3:])}

    def score_all() -> list[Tensor]:
        return [predictor.forward(batch) for _ in range(0, IMAGES, len(batch))]

    scored = math.ceil(IMAGES / len(batch)) * len(batch)
    return cost | {"seconds": _seconds(score_all, runtime) * IMAGES / scored}


def _gflops(work: Callable[[], object]) -> float:
    """With plain attention, since the counter knows no formula for the CPU's fused kernel."""
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops() / 1e9


def _seconds(work: Callable[[], object], runtime: Runtime) -> float:
    wait = torch.get_device_module(runtime.device).synchronize
    wait()
    start = perf_counter()
    work()
    wait()
    return perf_counter() - start


def _hardware(runtime: Runtime) -> str:
    if runtime.cuda:
        return f"{runtime.name}, {runtime.precision}"
    processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    threads = f"{torch.get_num_threads()} thread(s)" if runtime.device.type == "cpu" else "its GPU"
    return f"{processor}, {threads}, {runtime.precision}"
