"""The devices that `train` and `evaluate` work on."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.plan.profiles import PROFILES
from pipeline.runs.devices import Work, spread

from .stage import Stage


def do_all(stage: Stage, works: Sequence[Work], alone: bool = False, locks: Path | None = None) -> None:
    """With `locks` in a folder of their own, the works do not wait for a GPU that an experiment holds."""
    workspace = stage.workspace
    hardware, miniature = workspace.settings.hardware, PROFILES[workspace.profile].miniature
    spread(works, hardware, hardware.runs_per_device, miniature, alone, locks or workspace.store)
