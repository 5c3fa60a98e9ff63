"""Running a network's matrix products in oneDNN, which is twice as fast on AMD's cores as torch's choice."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

# Smaller inputs do not repay setting oneDNN up. The second limit is torch's own, for one image.
FEW_FOR_LINEAR, FEW_FOR_CONVOLUTION = 2**15, 20480


class PreferOneDnn(TorchFunctionMode):
    """While this is active in a thread, large linear layers and 1×1 convolutions go to oneDNN."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        faster = _REPLACEMENTS.get(function)
        result = faster(*arguments) if faster and not options and _suits_onednn(*arguments[:2]) else None
        return function(*arguments, **options or {}) if result is None else result


def _suits_onednn(input: Tensor, weight: Tensor) -> bool:
    return input.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor | None:
    if input.numel() < FEW_FOR_LINEAR or weight.ndim != 2:
        return None
    column = input.reshape(1, -1, 1, input.shape[-1]).permute(0, 3, 1, 2)
    output = torch.mkldnn_convolution(column, weight[..., None, None], bias, (0, 0), (1, 1), (1, 1), 1)
    return output.permute(0, 2, 3, 1).reshape(*input.shape[:-1], -1)


def _conv2d(input: Tensor, weight: Tensor, bias: Tensor | None = None, *geometry: Any) -> Tensor | None:
    plain = geometry == ((1, 1), (0, 0), (1, 1), 1)  # stride, padding, dilation and groups
    small = len(input) == 1 and input.numel() <= FEW_FOR_CONVOLUTION
    if not plain or small or weight.shape[2:] != (1, 1) or input.ndim != 4:
        return None
    return torch.mkldnn_convolution(input, weight, bias, (0, 0), (1, 1), (1, 1), 1)


_REPLACEMENTS: dict[Any, Callable[..., Tensor | None]] = (
    {functional.linear: _linear, functional.conv2d: _conv2d} if torch.backends.mkldnn.is_available() else {}
)
