"""Stages share the store. Whatever deletes from it has it alone."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


@contextmanager
def using(store: Path) -> Iterator[None]:
    """Nothing is deleted from the store meanwhile, so work that is sealed and not linked yet is safe."""
    with _locked(store, fcntl.LOCK_SH):
        yield


@contextmanager
def alone(store: Path) -> Iterator[None]:
    """Stages that start meanwhile wait. Raises InputError if one is running."""
    with _locked(store, fcntl.LOCK_EX | fcntl.LOCK_NB) as held:
        if not held:
            raise InputError(f"A running stage uses {store}, so nothing was changed. Try again when it ends.")
        yield


def in_use(store: Path) -> bool:
    with _locked(store, fcntl.LOCK_EX | fcntl.LOCK_NB) as held:
        return not held


def check_locks(store: Path) -> None:
    """Some network file systems refuse locks, and some grant every one."""
    remedy = "Mount it with locks (on Lustre, the option flock), or move the workspace to another disk."
    try:
        with using(store):
            respected = in_use(store)
    except OSError as error:
        raise InputError(f"{store} cannot be locked: {error.strerror}. {remedy}") from error
    if not respected:
        raise InputError(f"The file system of {store} ignores locks. {remedy}")


@contextmanager
def _locked(store: Path, how: int) -> Iterator[bool]:
    store.mkdir(parents=True, exist_ok=True)
    with (store / ".lock").open("a+") as file:
        try:
            fcntl.flock(file, how)
            held = True
        except BlockingIOError:
            held = False
        yield held
