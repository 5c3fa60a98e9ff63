"""Reading the JSON metadata of a weights file, without importing torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from ..core.errors import InputError
from ..store.formats import check_format
from .migrations import migrate_about

KEY = "fakeline"  # a single key, since safetensors writes several in any order


class DamagedWeights(InputError):
    pass


@contextmanager
def open_weights(path: Path, framework: str) -> Iterator[tuple[Any, dict[str, Any], int]]:
    """Yield the open file, its header as it was written, and its format's version."""
    try:
        with safe_open(path, framework) as file:
            header = json.loads((file.metadata() or {}).get(KEY, "{}"))
            yield file, header, check_format(path, "weights", header.get("format"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    except (SafetensorError, ValueError) as error:
        raise DamagedWeights(f"{path} is damaged, or is not a safetensors file: {error}") from error


def read_about(path: Path) -> dict[str, Any]:
    with open_weights(path, "numpy") as (_, header, version):
        return migrate_about(header.get("about", {}), version)


def about_or_empty(path: Path) -> dict[str, Any]:
    """Return the file's metadata, or {} if it is missing or damaged."""
    try:
        return read_about(path)
    except InputError:
        return {}
