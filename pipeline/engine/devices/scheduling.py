"""Spreading pieces of work over every device."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from filelock import Timeout
from joblib import cpu_count, delayed

from ...core.console import console, say
from ...core.gpus import Gpu, survey, usable
from ...core.imports import paused_gc
from ...core.workers import processes
from ...store.entry import StoreEntry
from ...store.locks import file_lock
from .hardware import Hardware

MINIATURES_PER_GPU = 4  # one leaves a card idle between its small kernels
LOCKS = "gpus"  # the store's folder of them
POLL_SECONDS = 1
NO_GPU = "There is no CUDA GPU here. Without one, full-size networks take days or weeks to train."


class Slot(NamedTuple):
    """Where one process works."""

    hardware: Hardware
    threads: int  # torch's
    lock: str = ""  # names this share of a GPU among all the workspace's experiments


class DeviceJob(Protocol):
    @property
    def entry(self) -> StoreEntry:
        """Held while the work is done."""

    def do(self, hardware: Hardware) -> None:
        """Does nothing if the work is done already."""


def usable_gpus(hardware: Hardware, miniature: bool, store: Path) -> list[Gpu]:
    """Raises InputError rather than leave full-size networks to the CPU beside a GPU that does not work."""
    in_use = set()
    for file in (store / LOCKS).glob("*.lock"):
        try:
            with file_lock(file, blocking=False):
                pass
        except Timeout:
            in_use.add(file.stem.rpartition("-")[0])
    return usable(
        survey(hardware.device, frozenset(in_use)), cpu_will_do=miniature and hardware.device == "auto"
    )


def slots(
    hardware: Hardware, per_device: int | None, miniature: bool, gpus: Sequence[Gpu], cores: int
) -> list[Slot]:
    """In the order in which they are filled: every GPU gets one run before any gets a second."""
    if not gpus:
        # A miniature gains little from a second thread, and one fixed count keeps its weights the same.
        count = per_device or (cores if miniature else 1)
        return [Slot(hardware, 1 if miniature else max(cores // count, 1))] * count
    shares = per_device or (min(MINIATURES_PER_GPU, max(cores // (2 * len(gpus)), 1)) if miniature else 1)
    loaders = hardware.workers or min(max(cores // (shares * len(gpus)) - 1, 1), 16)
    # The cores go to the loader's threads, each of which would otherwise start a team of torch's.
    return [
        Slot(hardware.model_copy(update={"device": gpu.device, "workers": loaders}), 1, f"{gpu.uuid}-{share}")
        for share in range(shares)
        for gpu in gpus
    ]


def run_on_devices(
    works: Sequence[DeviceJob],
    hardware: Hardware,
    per_device: int | None,
    miniature: bool,
    alone: bool,
    store: Path,
) -> None:
    """Do all the works, started in their order. Works that take times are done `alone`."""
    if not works:
        return
    gpus = usable_gpus(hardware, miniature, store)
    if not gpus and not miniature and hardware.device == "auto":
        say(NO_GPU)
    places = slots(hardware, per_device, miniature, gpus, cpu_count())
    count = 1 if alone else min(len(places), len(works))
    processes(count)(delayed(_run_free_jobs)(works, places, store, count > 1) for _ in range(count))


@contextmanager
def claim(places: Sequence[Slot], store: Path) -> Iterator[Slot]:
    """The first slot that no other process holds, as soon as there is one. The CPU's are not held."""
    # One for all the attempts, since a lease is taken over only by one who has watched it lapse.
    lock_of = cache(lambda name: file_lock(store / LOCKS / f"{name}.lock", blocking=False))
    with ExitStack() as held:

        def take(slot: Slot) -> bool:
            with suppress(Timeout):
                return bool(held.enter_context(lock_of(slot.lock)))
            return False

        if not (free := next((slot for slot in places if not slot.lock or take(slot)), None)):
            say(
                "Waiting for a GPU, which another experiment holds. hardware.runs_per_device lets them share."
            )
        while not free:
            time.sleep(POLL_SECONDS)
            free = next(filter(take, places), None)
        yield free


def _run_free_jobs(works: Sequence[DeviceJob], places: Sequence[Slot], store: Path, in_company: bool) -> None:
    """Take each work that nobody holds. Then wait for the others', in case one of them is killed."""
    with paused_gc():
        import torch
        import torchvision  # noqa: F401 (the networks import it, and most of torch with it)

    if in_company:
        console.is_interactive = False  # several moving bars would overwrite each other
    with claim(places, store) as slot:
        torch.set_num_threads(slot.threads)
        for wait in (False, True):
            for work in works:
                with suppress(Timeout), work.entry.held(wait):
                    work.do(slot.hardware)
        gc.collect()
        torch.cuda.empty_cache()  # this process may outlive its claim
