"""Locks on the store: shared for stages, exclusive for deleting, and one for each piece of work.

Where the file system has no `flock`, a lock is a file that its holder keeps renewing.
"""

import errno
import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import filelock

from ..core.errors import InputError

LEASE_SECONDS = 60  # a holder that has not renewed for this long counts as killed
NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def file_lock(path: Path, blocking: bool = True) -> filelock.BaseFileLock:
    if has_flock(path.parent):
        return filelock.FileLock(path, blocking=blocking)
    return filelock.SoftFileLease(path, blocking=blocking, lease_duration=LEASE_SECONDS)


@cache
def has_flock(folder: Path) -> bool:
    """Test whether `flock` works here. Some network file systems refuse it, and some grant it to all."""
    folder.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=folder, prefix=".") as first, Path(first.name).open("r+") as second:
        try:
            fcntl.flock(first, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except OSError as error:
            if error.errno not in NO_FLOCK:
                raise
    return False


@contextmanager
def shared_lock(store: Path) -> Iterator[None]:
    """Prevent deletion from the store, so that work which is sealed but not yet linked is safe."""
    with _locked(store, exclusive=False):
        yield


@contextmanager
def exclusive_lock(store: Path) -> Iterator[None]:
    """Lock the whole store. Stages that start meanwhile wait. Raises InputError if one is running."""
    with _locked(store, exclusive=True, patience=1.1 * LEASE_SECONDS) as held:
        if not held:
            raise InputError(f"A running stage uses {store}, so nothing was changed. Try again when it ends.")
        yield


def in_use(store: Path) -> bool:
    with _locked(store, exclusive=True) as held:
        return not held


@contextmanager
def _locked(store: Path, exclusive: bool, patience: float = 0) -> Iterator[bool]:
    """Yield whether the lock was taken. Only a shared lock blocks until it is free.

    Without `flock`, an exclusive lock waits `patience` seconds for a killed holder's lease to expire.
    """
    store.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        held = False
        with suppress(BlockingIOError, filelock.Timeout):
            if has_flock(store):
                file = stack.enter_context((store / ".lock").open("a+"))
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
            else:
                lock = filelock.SoftReadWriteLock(
                    store / ".lease", is_singleton=False, heartbeat_interval=LEASE_SECONDS / 3
                )
                stack.callback(lock.close)
                stack.enter_context(lock.write_lock(patience) if exclusive else lock.read_lock())
            held = True
        yield held
