"""CUDA graphs: one launch in place of thousands."""

import gc
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .optional import Mismatch, optional
from .runtime import Runtime

WARM_UP_CALLS = 2
QUEUED_CALLS = 3
OUTPUT_TOLERANCE = 0.02
Function = Callable[..., Any]


def on_device(function: Function, runtime: Runtime) -> Function:
    """`function` for tensors wherever they lie."""
    return lambda *tensors: function(*(x.to(runtime.device, non_blocking=runtime.cuda) for x in tensors))


def prepare(function: Function, examples: Sequence[Tensor], runtime: Runtime) -> Function:
    """A pure `function` for tensors shaped like the examples, as a graph if that gives the same results.

    What a call returns is valid until the next call.
    """
    eager = on_device(function, runtime)
    expected = eager(*examples)
    if runtime.graphs:
        with optional("a CUDA graph for scoring"):
            graph = capture(function, [torch.zeros_like(example) for example in examples], runtime)
            try:
                torch.testing.assert_close(
                    graph(*examples), expected, rtol=OUTPUT_TOLERANCE, atol=OUTPUT_TOLERANCE, equal_nan=True
                )
            except AssertionError as error:
                raise Mismatch("its scores differ from the eager ones.") from error
            return graph
    return eager


def capture(function: Function, examples: Sequence[Tensor], runtime: Runtime) -> "Graph":
    """This calls `function` on the examples, so the caller undoes its effects."""
    inputs = [example.to(runtime.device, copy=True) for example in examples]
    gc.collect()  # an earlier run's graph holds memory, and must not be destroyed during a capture
    torch.cuda.empty_cache()  # another stream cannot reuse it, so the step would take twice its memory
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    try:
        with torch.cuda.stream(stream), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*(capturable=True|Synchronization debug mode)")
            for _ in range(WARM_UP_CALLS):
                function(*inputs)
            _refuse_waiting(function, inputs)
            return Graph(function, inputs, stream)
    finally:
        torch.cuda.synchronize()


def _refuse_waiting(function: Function, inputs: Sequence[Tensor]) -> None:
    """Found out by a trial, because a capture that fails can leave CUDA unusable."""
    torch.cuda.set_sync_debug_mode("error")
    try:
        function(*inputs)
    except RuntimeError as error:
        if "synchronizing" not in str(error):
            raise
        raise RuntimeError("this network reads values back from the GPU.") from error
    finally:
        torch.cuda.set_sync_debug_mode("default")


class Graph:
    def __init__(self, function: Function, inputs: list[Tensor], stream: torch.cuda.Stream) -> None:
        self.inputs = inputs
        self.graph = torch.cuda.CUDAGraph()
        self.queued: deque[torch.cuda.Event] = deque()
        try:
            with torch.cuda.graph(self.graph, stream=stream, capture_error_mode="thread_local"):
                self.output = function(*inputs)
        except RuntimeError:
            self.graph.reset()  # releases its memory and the random generator, for the eager steps
            raise

    def __call__(self, *tensors: Tensor) -> Any:
        for static, tensor in zip(self.inputs, tensors, strict=True):
            static.copy_(tensor, non_blocking=True)
        self.graph.replay()
        # Each queued call holds a batch of pinned memory. Waiting for an old one never idles the GPU.
        self.queued.append(torch.cuda.Event(blocking=True))
        self.queued[-1].record()
        if len(self.queued) > QUEUED_CALLS:
            self.queued.popleft().synchronize()
        return self.output
