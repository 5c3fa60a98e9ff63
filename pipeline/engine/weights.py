"""Saving and loading weights, with JSON metadata and a checksum. Loading safetensors runs no code."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn

from ..core.errors import InputError
from ..core.files import atomic
from ..store.formats import format_tag
from .methods import create_network
from .migrations import migrate_about, migrate_tensors
from .weights_header import KEY, DamagedWeights, open_weights


def copy_to_cpu(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, tensor in tensors.items()
    }


def save_weights(path: Path, tensors: Mapping[str, Tensor], about: dict[str, Any]) -> None:
    copies = copy_to_cpu(tensors)
    header = {"format": format_tag("weights"), "about": about, "sha256": _checksum(copies, about)}
    with atomic(path) as temporary, temporary.open("wb") as file:
        file.write(save(copies, {KEY: json.dumps(header)}))
        file.flush()
        os.fsync(file.fileno())


def load_weights(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Return the state dict, memory-mapped on the CPU, and the metadata saved with it."""
    with open_weights(path, "pt") as (file, header, version):
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if header.get("sha256") != _checksum(tensors, header.get("about")):
        raise DamagedWeights(f"{path} is damaged: its contents do not match its checksum.")
    about = header["about"]
    return migrate_tensors(tensors, about, version), migrate_about(about, version)


def load_network(path: Path) -> tuple[nn.Module, dict[str, Any]]:
    """Return the trained network, on the CPU and in eval mode, and the metadata saved with it."""
    state, about = load_weights(path)
    try:
        network = create_network(about["model"], **about["options"])
        network.load_state_dict(state)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} does not fit any network here: {str(error)[:400]}") from error
    return network.eval(), about


def _checksum(tensors: Mapping[str, Tensor], about: Any) -> str:
    checksum = hashlib.sha256(json.dumps(about).encode())
    for name, tensor in sorted(tensors.items()):
        checksum.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        checksum.update(tensor.flatten().view(torch.uint8).numpy().data)
    return checksum.hexdigest()
