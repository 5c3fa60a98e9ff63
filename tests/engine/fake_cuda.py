"""Tensors that say they are on a GPU, and hold nothing.

They follow CUDA's rules for autocast and refuse to mix with the CPU's. They cannot show capture or kernels.
"""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import torch
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

DEVICE = "cuda:0"
HOST_TRAFFIC = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "lift_fresh"}


class LeftTheDevice(AssertionError):
    pass


class StaysOnDevice(TorchDispatchMode):
    """Refuses what a CUDA graph cannot hold: reading values back, and any tensor on the host."""

    def __init__(self):
        super().__init__()
        self.operations = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket.__name__
        if name in HOST_TRAFFIC:
            raise LeftTheDevice(name)
        result = operation(*args, **kwargs or {})
        tensors = [x for x in tree_leaves((args, kwargs, result)) if isinstance(x, torch.Tensor)]
        if operation.namespace == "aten" and not all(tensor.is_cuda for tensor in tensors):
            raise LeftTheDevice(name)
        self.operations.add(name)
        return result


@contextmanager
def fake_cuda(capability):
    answers = {
        "fakeline.pipeline.engine.devices.runtime.find_device": DEVICE,
        "torch.cuda.get_device_capability": capability,
        "torch.cuda.is_bf16_supported": True,
        "torch.cuda.is_current_stream_capturing": False,
        "torch.cuda.amp.common.amp_definitely_not_available": False,
    } | {f"torch._fused_{name}_": None for name in ("sgd", "adam", "adamw")}  # they have no fake kernels
    with ExitStack() as stack:
        for target, answer in answers.items():
            stack.enter_context(patch(target, return_value=answer))
        stack.enter_context(patch("torch.Tensor.backward", _backward))
        stack.enter_context(FakeTensorMode(allow_non_fake_inputs=True, allow_fallback_kernels=False))
        yield


def moved(network):
    """What `to` would move: parameters and buffers, but no tensor that a module merely holds."""
    for module in network.modules():
        for name, old in [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]:
            new = torch.empty(old.shape, dtype=old.dtype, device=DEVICE)
            setattr(module, name, torch.nn.Parameter(new) if isinstance(old, torch.nn.Parameter) else new)
    network.to = lambda *_: network
    return network


@torch.no_grad()
def _backward(loss):
    """Torch's engine asks the driver for streams. This calls the graph's nodes itself, the latest first."""
    gradients = {loss.grad_fn: {0: torch.ones_like(loss)}}
    while gradients:
        node = max(gradients, key=lambda node: -1 if hasattr(node, "variable") else node._sequence_nr())
        arrived = gradients.pop(node)
        if hasattr(node, "variable"):
            node.variable.grad = torch.empty_like(node.variable).copy_(arrived[0])
            continue
        results = node(*map(arrived.get, range(len(node._input_metadata))))
        results = results if isinstance(results, tuple) else (results,)
        for (earlier, slot), gradient in zip(node.next_functions, results, strict=True):
            if earlier is not None and gradient is not None:
                wanted, waiting = earlier._input_metadata[slot], gradients.setdefault(earlier, {})
                waiting[slot] = gradient.sum_to_size(wanted.shape).to(wanted.dtype) + waiting.get(slot, 0)
