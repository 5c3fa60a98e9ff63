"""RetinaFace-MobileNet in eager PyTorch, as scripts run it: our graph's layers, computed one by one."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from fakeline.pipeline.faces.checkpoints import read_state_dict
from fakeline.pipeline.faces.choice import download
from fakeline.pipeline.faces.mobilenet_graph import HEADS, Graph
from fakeline.pipeline.faces.retinaface import RetinaFace

OPERATORS: dict[str, Any] = {
    "Conv": lambda x, kernel, bias=None, strides=(1,), pads=(0,), group=1: functional.conv2d(
        x, kernel, bias, strides[0], pads[0], groups=group
    ),
    "BatchNormalization": lambda x, gain, bias, mean, variance: functional.batch_norm(
        x, mean, variance, gain, bias
    ),
    "LeakyRelu": lambda x, alpha: functional.leaky_relu_(x, alpha),
    "Relu": torch.relu_,
    "Add": torch.add,
    "Sub": torch.sub,
    "Cast": lambda x, to: x.float(),
    "Gather": lambda x, order, axis: x[:, order],
    "Transpose": lambda x, perm: x.permute(perm),
    "Reshape": lambda x, shape: x.reshape(shape.tolist()),
    "Resize": lambda x, *_, **__: functional.interpolate(x, scale_factor=2),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
}


class Eager(Graph):
    def add(self, operator: str, *inputs: Any, **attributes: Any) -> Any:
        tensors = (torch.from_numpy(x) if isinstance(x, np.ndarray) else x for x in inputs)
        return OPERATORS[operator](*tensors, **attributes)


def load(weights: Path | None) -> RetinaFace:
    state: dict[str, Any] = read_state_dict((weights or download("retinaface")).read_bytes())
    graph: Any = Eager({name.removeprefix("module."): tensor for name, tensor in state.items()})

    @torch.inference_mode()
    def network(image: np.ndarray) -> list[np.ndarray]:
        levels = [
            graph.context(x, f"ssh{n}") for n, x in enumerate(graph.pyramid(graph.backbone(image[None])), 1)
        ]
        return [graph.head(levels, name).numpy() for name in HEADS]

    return RetinaFace(network)
