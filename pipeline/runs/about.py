"""What a weights file says about itself, read without torch."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from ..errors import InputError
from ..formats import check_format
from ..migrations import migrate_about


def read_about(weights: Path) -> dict[str, Any]:
    try:
        with safe_open(weights, "numpy") as file:
            header = json.loads((file.metadata() or {}).get("fakeline", "{}"))
    except (SafetensorError, ValueError) as error:
        raise InputError(f"{weights} is damaged, or is not a safetensors file: {error}") from error
    version = check_format(weights, "weights", header.get("format"))
    return migrate_about(header.get("about", {}), version)
