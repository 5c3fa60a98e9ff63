"""Fakeline: from deepfake video datasets to the tables of detection papers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .interface import InputError, ShardDataset, load_detector

__version__ = "0.3.0"
__all__ = ["InputError", "ShardDataset", "load_detector"]


def __getattr__(name: str) -> Any:
    """The interface imports torch, so it waits until it is used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".interface", __name__), name)
