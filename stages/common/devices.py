"""The devices that `train` and `evaluate` work on."""

from collections.abc import Sequence
from pathlib import Path

from fakeline.pipeline.engine.devices.scheduling import DeviceJob, run_on_devices
from fakeline.pipeline.protocols.profiles import PROFILES

from .stage import Stage


def run_jobs(stage: Stage, jobs: Sequence[DeviceJob], alone: bool = False, locks: Path | None = None) -> None:
    """Run the jobs on the workspace's devices.

    `alone` is for jobs that time a network. `locks` is the folder of the GPUs' locks, by default the store.
    With another folder, the jobs do not wait for a GPU that an experiment holds.
    """
    workspace = stage.workspace
    hardware, miniature = workspace.settings.hardware, PROFILES[workspace.profile].miniature
    run_on_devices(jobs, hardware, hardware.runs_per_device, miniature, alone, locks or workspace.store)
