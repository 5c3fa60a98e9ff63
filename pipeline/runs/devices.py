"""Spreading pieces of work over every device."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from filelock import Timeout
from joblib import cpu_count, delayed

from ..console import console
from ..imports import lasting
from ..training.hardware import Hardware
from ..workers import processes
from .entry import Entry

MINIATURES_PER_GPU = 4  # one leaves a card idle between its small kernels


class Slot(NamedTuple):
    """Where one process works."""

    hardware: Hardware
    threads: int | None = None  # torch's, on the CPU


class Work(Protocol):
    @property
    def entry(self) -> Entry:
        """Held while the work is done."""

    def do(self, hardware: Hardware) -> None:
        """Does nothing if the work is done already."""


def slots(hardware: Hardware, per_device: int | None, miniature: bool, gpus: int, cores: int) -> list[Slot]:
    """In the order in which they are filled: every GPU gets one run before any gets a second."""
    if not (gpus and hardware.device.startswith(("auto", "cuda"))):
        # A miniature gains little from a second thread, and one fixed count keeps its weights the same.
        count = per_device or (cores if miniature else 1)
        return [Slot(hardware, 1 if miniature else max(cores // count, 1))] * count
    devices = [hardware.device] if ":" in hardware.device else [f"cuda:{n}" for n in range(gpus)]
    devices *= per_device or (
        min(MINIATURES_PER_GPU, max(cores // (2 * len(devices)), 1)) if miniature else 1
    )
    loaders = hardware.workers or min(max(cores // len(devices) - 1, 1), 16)
    return [Slot(hardware.model_copy(update={"device": name, "workers": loaders})) for name in devices]


def spread(
    works: Sequence[Work], hardware: Hardware, per_device: int | None, miniature: bool, alone: bool
) -> None:
    """Do all the works, started in their order. Works that take times are done `alone`."""
    if works:
        with lasting():
            import torch

        places = slots(hardware, per_device, miniature, torch.cuda.device_count(), cpu_count())
        places = places[: 1 if alone else len(works)]
        processes(len(places))(delayed(_take_turns)(works, slot, len(places) > 1) for slot in places)


def _take_turns(works: Sequence[Work], slot: Slot, in_company: bool) -> None:
    """Take each work that nobody holds. Then wait for the others', in case one of them is killed."""
    with lasting():
        import torch
        import torchvision  # noqa: F401 (the networks import it, and most of torch with it)

    if slot.threads:
        torch.set_num_threads(slot.threads)
    if in_company:
        console.is_interactive = False  # several moving bars would overwrite each other
    for wait in (False, True):
        for work in works:
            with suppress(Timeout), work.entry.held(wait):
                work.do(slot.hardware)
