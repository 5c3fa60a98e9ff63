"""The demo's datasets."""

from collections.abc import Sequence
from pathlib import Path

from joblib import delayed

from ..core.console import progress
from ..core.errors import InputError
from ..core.workers import processes
from .layouts import LAYOUTS

FEWEST_PEOPLE = 6  # a pair for each split


def write_demo(
    folder: Path,
    *,
    seed: int = 0,
    people: int = 24,
    frames: int = 20,
    datasets: Sequence[str] = tuple(LAYOUTS),
) -> None:
    """Write `folder/<dataset>/` in each dataset's own layout. `people` sizes ffpp, dfdc and own."""
    if people < FEWEST_PEOPLE or frames < 1:
        raise InputError(f"The demo needs at least {FEWEST_PEOPLE} people and one frame.")
    takes = [take for name in datasets for take in LAYOUTS[name](folder.absolute() / name, people)]
    with progress("Making synthetic videos", len(takes)) as advance:
        for _ in processes(-1, return_as="generator_unordered")(
            delayed(take.run)(seed, frames) for take in takes
        ):
            advance(1)
