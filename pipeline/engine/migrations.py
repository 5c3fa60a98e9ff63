"""Converting weights files of earlier format versions to the current one, as they are read.

Version 1 came before FAMDnet's stacks and FMSI's attention were scaled.
"""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

FMSI_BRANCH_OUTPUTS = re.compile(r"interactions\.\d+\.(\w+\.project|mlp\.3)\.")


def migrate_about(about: dict[str, Any], version: int) -> dict[str, Any]:
    if version == 1 and about.get("model") == "famdnet":
        return about | {"options": about.get("options", {}) | {"scaled": False}}
    return about


def migrate_tensors(tensors: dict[str, "Tensor"], about: dict[str, Any], version: int) -> dict[str, "Tensor"]:
    if version == 1 and about.get("model") == "fmsi":
        # The network now divides these outputs by 8. Multiplying by a power of two loses no precision.
        return {name: 8 * t if FMSI_BRANCH_OUTPUTS.match(name) else t for name, t in tensors.items()}
    return tensors
