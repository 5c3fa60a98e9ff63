"""Fakeline: from deepfake video datasets to the tables of detection papers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .interface import ShardDataset as ShardDataset
    from .interface import load_detector as load_detector
    from .pipeline.core.errors import InputError as InputError
    from .pipeline.datasets.dataset import Dataset as Dataset
    from .pipeline.datasets.dataset import Listing as Listing
    from .pipeline.datasets.record import FAKE as FAKE
    from .pipeline.datasets.record import REAL as REAL
    from .pipeline.datasets.record import Video as Video
    from .pipeline.engine.methods import Face as Face
    from .pipeline.engine.methods import Method as Method
    from .pipeline.preprocess.degradations.kinds import Degradation as Degradation
    from .pipeline.protocols.protocol import Protocol as Protocol
    from .pipeline.protocols.tables import CellSpec as CellSpec
    from .pipeline.protocols.tables import Table as Table
    from .pipeline.protocols.tables import TableContext as TableContext

__version__ = "0.4.0"
# The public names and their modules. Each is imported on first use, because some of them load torch.
_MODULES = {
    "ShardDataset": ".interface",
    "load_detector": ".interface",
    "InputError": ".pipeline.core.errors",
    "Dataset": ".pipeline.datasets.dataset",
    "Listing": ".pipeline.datasets.dataset",
    "FAKE": ".pipeline.datasets.record",
    "REAL": ".pipeline.datasets.record",
    "Video": ".pipeline.datasets.record",
    "Face": ".pipeline.engine.methods",
    "Method": ".pipeline.engine.methods",
    "Degradation": ".pipeline.preprocess.degradations.kinds",
    "Protocol": ".pipeline.protocols.protocol",
    "CellSpec": ".pipeline.protocols.tables",
    "Table": ".pipeline.protocols.tables",
    "TableContext": ".pipeline.protocols.tables",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
