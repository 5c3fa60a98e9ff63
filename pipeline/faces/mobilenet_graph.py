"""RetinaFace's MobileNet-0.25 network, written as an ONNX graph over the published checkpoint."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from .checkpoints import read_state_dict
from .retinaface import MEAN_RGB

BLOCK_STRIDES = {"stage1": (2, 1, 2, 1, 2, 1), "stage2": (2, 1, 1, 1, 1, 1), "stage3": (2, 1)}
HEADS = {"BboxHead": 4, "ClassHead": 2, "LandmarkHead": 10}  # values per anchor


class Graph:
    """Collects nodes. Each method returns the name of its output."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [
            x if isinstance(x, str) else self.add("Constant", value=numpy_helper.from_array(x))
            for x in inputs
        ]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def conv(self, x: str, block: str, at: int = 0, stride: int = 1, activate: bool = True) -> str:
        """The convolution at position `at` of a block, the BatchNorm after it, and LeakyReLU."""
        kernel = self.weights[f"{block}.{at}.weight"]
        groups = len(kernel) if kernel.shape[1] == 1 else 1
        x = self.add("Conv", x, kernel, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4, group=groups)
        norm = (
            self.weights[f"{block}.{at + 1}.{n}"] for n in ("weight", "bias", "running_mean", "running_var")
        )
        x = self.add("BatchNormalization", x, *norm)
        return self.add("LeakyRelu", x, alpha=0.1) if activate else x

    def backbone(self, image: str) -> list[str]:
        x = self.add("Gather", self.add("Transpose", image, perm=[0, 3, 1, 2]), np.array([2, 1, 0]), axis=1)
        mean_bgr = np.array(MEAN_RGB[::-1], np.float32).reshape(3, 1, 1)
        x = self.add("Sub", self.add("Cast", x, to=TensorProto.FLOAT), mean_bgr)
        levels = []
        for stage, strides in BLOCK_STRIDES.items():
            for number, stride in enumerate(strides):
                block = f"body.{stage}.{number}"
                x = self.conv(x, block, stride=stride)
                if f"{block}.3.weight" in self.weights:  # all but the stem are depthwise, then pointwise
                    x = self.conv(x, block, at=3)
            levels.append(x)
        return levels

    def pyramid(self, levels: list[str]) -> list[str]:
        levels = [self.conv(x, f"fpn.output{n}") for n, x in enumerate(levels, 1)]
        for n in (2, 1):
            coarser = self.add("Resize", levels[n], "", np.array([1, 1, 2, 2], np.float32), mode="nearest",
                               coordinate_transformation_mode="asymmetric", nearest_mode="floor")  # fmt: skip
            levels[n - 1] = self.conv(self.add("Add", levels[n - 1], coarser), f"fpn.merge{n}")
        return levels

    def context(self, x: str, module: str) -> str:
        shared = self.conv(x, f"{module}.conv5X5_1")
        branches = (
            self.conv(x, f"{module}.conv3X3", activate=False),
            self.conv(shared, f"{module}.conv5X5_2", activate=False),
            self.conv(self.conv(shared, f"{module}.conv7X7_2"), f"{module}.conv7x7_3", activate=False),
        )
        return self.add("Relu", self.add("Concat", *branches, axis=1))

    def head(self, levels: list[str], name: str) -> str:
        rows = []
        for n, x in enumerate(levels):
            x = self.add(
                "Conv", x, *(self.weights[f"{name}.{n}.conv1x1.{part}"] for part in ("weight", "bias"))
            )
            rows.append(
                self.add("Reshape", self.add("Transpose", x, perm=[0, 2, 3, 1]), np.array([-1, HEADS[name]]))
            )
        return self.add("Concat", *rows, axis=0)


def build_graph(checkpoint: Path) -> bytes:
    state = read_state_dict(checkpoint.read_bytes())
    graph = Graph({name.removeprefix("module."): tensor.numpy() for name, tensor in state.items()})
    levels = [graph.context(x, f"ssh{n}") for n, x in enumerate(graph.pyramid(graph.backbone("image")), 1)]
    outputs = [
        helper.make_tensor_value_info(graph.head(levels, name), TensorProto.FLOAT, None) for name in HEADS
    ]
    image = helper.make_tensor_value_info("image", TensorProto.UINT8, [1, "height", "width", 3])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "retinaface", [image], outputs),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    return model.SerializeToString()
