"""Every network, by name. Importing this package imports neither torch nor timm."""

from __future__ import annotations

from copy import deepcopy
from difflib import get_close_matches
from importlib import import_module
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .common.errors import WeightsError

if TYPE_CHECKING:
    from torch import nn

__all__ = ["WeightsError", "builder", "code_entry", "create", "miniature", "names", "view"]

View = Literal["320", "224", "scene"]


class _Network(NamedTuple):
    builder: str  # folder.module:callable, taking `pretrained` and the options as keywords
    view: View
    miniature: dict[str, Any]


_SMALL_CNN = {"backbone": "test_efficientnet", "input_size": 96, "dropout": 0.1}
_SMALL_VIT = {
    "backbone": "test_vit",
    "depth": 2,
    "input_size": 96,
    "sfa_blocks": [2],
    "hfc_width": 16,
}
_SMALL_BOXES = {"input_size": 160, "width": 0.08}
_SMALL_TIMM_BOXES = {**_SMALL_BOXES, "backbone": "test_efficientnet"}
_SMALL_MOBILE_BOXES = {**_SMALL_BOXES, "backbone": "lcnet_035"}

_REGISTRY = {
    "famdnet": _Network("famdnet.network:FAMDnet", "320", {**_SMALL_CNN, "n_stacks": 1, "drop_path": 0.0}),
    "fmsi": _Network("fmsi.network:FMSI", "224", _SMALL_VIT),
    "yolov9_arc": _Network("yolov9_arc.yolov9:yolov9_arc", "scene", _SMALL_BOXES),
    "spectranet": _Network("spectranet.network:SpectraNet", "224", {**_SMALL_CNN, "fourier_width": 8}),
    "yolov9": _Network("yolov9_arc.yolov9:yolov9", "scene", _SMALL_BOXES),
    "yolov9_akconv": _Network("yolov9_arc.yolov9:yolov9_akconv", "scene", _SMALL_BOXES),
    "yolov3": _Network("yolov9_arc.baselines:yolov3", "scene", _SMALL_TIMM_BOXES),
    "yolov5": _Network("yolov9_arc.baselines:yolov5", "scene", {**_SMALL_BOXES, "depth": 0.33}),
    "yolov5x": _Network("yolov9_arc.baselines:yolov5x", "scene", {**_SMALL_BOXES, "depth": 0.5}),
    "yolov8": _Network("yolov9_arc.baselines:yolov8", "scene", {**_SMALL_BOXES, "depth": 0.5}),
    "yolov8n": _Network("yolov9_arc.baselines:yolov8n", "scene", {**_SMALL_BOXES, "width": 0.06}),
    "yolo_efficientnet_b0": _Network("yolov9_arc.baselines:yolo_efficientnet_b0", "scene", _SMALL_TIMM_BOXES),
    "yolo_mobilenetv3": _Network("yolov9_arc.baselines:yolo_mobilenetv3", "scene", _SMALL_MOBILE_BOXES),
}
_TIMM = _Network("baselines.network:TimmClassifier", "224", {"input_size": 96})


def names() -> list[str]:
    """The registered networks. `create` also takes the name of any timm classifier."""
    return list(_REGISTRY)


def builder(name: str) -> str:
    return _REGISTRY.get(name, _TIMM).builder


def code_entry(name: str) -> str:
    """The folder that holds this network's own code."""
    return f"models/{builder(name).partition('.')[0]}"


def view(name: str) -> View:
    """The stored images that the network reads by default: face crops of that side, or whole frames."""
    return _REGISTRY.get(name, _TIMM).view


def miniature(name: str) -> dict[str, Any]:
    """Options that make the network small enough to train from scratch on one CPU core."""
    return deepcopy(_REGISTRY.get(name, _TIMM).miniature)


def create(name: str, pretrained: bool | str | PathLike[str] = False, **options: Any) -> nn.Module:
    """Build a network that takes float32 RGB in [0, 1], B×3×S×S, for any S.

    `pretrained` is False, True (download the backbone's weights) or a folder that holds them.
    Raises ValueError for an unknown name or a bad option, and WeightsError if the weights cannot be had.
    """
    from pydantic import ValidationError

    if name not in _REGISTRY:
        _require_timm_name(name)
        options = {"backbone": name, **options}
    if isinstance(pretrained, PathLike):
        pretrained = fspath(pretrained)
    module, _, build = builder(name).partition(":")
    try:
        return getattr(import_module(f".{module}", __name__), build)(pretrained=pretrained, **options)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}={e['input']!r}: {e['msg']}" for e in error.errors())
        raise ValueError(f"Bad option for {name}: {'; '.join(problems)}") from None


def _require_timm_name(name: str) -> None:
    import timm

    if not timm.is_model(name):
        close = get_close_matches(name.lower(), [*_REGISTRY, *timm.list_models()])
        raise ValueError(
            f"Unknown model {name!r}. "
            + (f"Did you mean {', '.join(close)}? " if close else "")
            + f"Choose one of {', '.join(_REGISTRY)}, or any timm classifier."
        )
