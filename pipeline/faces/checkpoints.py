"""Reading the face detectors' checkpoints without running pickled code.

The published ones are in the format of torch before 1.6, which `weights_only` no longer reads.
"""

import io
import pickle
from types import SimpleNamespace
from typing import IO, Any

import torch

ZIP = b"PK\x03\x04"
# Torch resolves the storage types itself.
STATE_DICT_PARTS = {("collections", "OrderedDict"), ("torch._utils", "_rebuild_tensor_v2")}


class _TensorsOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in STATE_DICT_PARTS:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of a plain state dict")
        return super().find_class(module, name)


def read_state_dict(checkpoint: bytes) -> dict[str, torch.Tensor]:
    """The tensors of a file that `torch.save` wrote, on the CPU."""
    file = io.BytesIO(checkpoint)  # given a real file, torch would also try to unpack it as a tar archive
    if checkpoint.startswith(ZIP):
        return torch.load(file, map_location="cpu", weights_only=True)
    restricted = SimpleNamespace(__name__=__name__, Unpickler=_TensorsOnly, load=_load)
    return torch.load(file, map_location="cpu", pickle_module=restricted, weights_only=False)


def _load(file: IO[bytes], **options: Any) -> Any:
    return _TensorsOnly(file, **options).load()
