"""Everything needed to continue a run, in one file that is replaced whole."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor

from ...core.console import say
from ...core.errors import InputError
from ..weights import DamagedWeights, copy_to_cpu, load_weights, save_weights

BEST = "best/"


@dataclass
class Position:
    """Where a run stands. The sampler, the schedule and all random draws follow from `step` and `curves`."""

    identity: str
    step: int = 0
    seconds: float = 0.0
    step_seconds: float = 0.0  # without warming up and validation
    curves: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def require_room(path: Path, state: dict[str, Tensor], weights: dict[str, Tensor], snapshots: int) -> None:
    """Raise unless the checkpoint fits twice, as it must to be replaced, beside the snapshots."""
    state_bytes, weight_bytes = (sum(tensor.nbytes for tensor in each.values()) for each in (state, weights))
    needed = (1 if path.exists() else 2) * (state_bytes + weight_bytes) + snapshots * weight_bytes
    path.parent.mkdir(parents=True, exist_ok=True)
    if needed > (free := shutil.disk_usage(path.parent).free):
        raise InputError(
            f"This run needs {needed / 1e6:,.1f} MB for its checkpoints and weights, and the disk of "
            f"{path.parent} has {free / 1e6:,.1f} MB free. Free some space: see `fakeline prune`."
        )


def save_checkpoint(path: Path, position: Position, state: dict[str, Tensor]) -> None:
    about = dict(vars(position))
    best = {BEST + name: tensor for name, tensor in about.pop("best_weights").items()}
    save_weights(path, state | best, about)


def load_checkpoint(path: Path, identity: str) -> tuple[Position, dict[str, Tensor]]:
    """The position and the learner's state; the start and no state if there is nothing to continue."""
    if not path.exists():
        return Position(identity), {}
    try:
        state, about = load_weights(path)
    except DamagedWeights as error:
        say(f"{error} Training starts again.")
        return Position(identity), {}
    if about.get("identity") != identity:
        raise InputError(
            f"{path} belongs to a run with other settings or rows. Remove it, or train elsewhere."
        )
    state = copy_to_cpu(state)  # the optimiser keeps these tensors, and the file will be replaced
    best = {name.removeprefix(BEST): state.pop(name) for name in list(state) if name.startswith(BEST)}
    return Position(**about, best_weights=best), state
