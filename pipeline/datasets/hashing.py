"""Hashing files once: a file is read again only when its size or times change."""

import os
import stat
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from ..core.console import progress
from ..core.files import file_digest
from ..core.memo import Memo

QUICK_TO_HASH = 250e6  # bytes; the most that a command such as `status` will hash
READERS = 8  # threads; reading and SHA-256 both release the interpreter's lock

Stamp = tuple[str, int]  # a memo's key, which changes when the content may have, and the size in bytes


def hash_files(paths: Sequence[Path], memo: Path) -> list[str]:
    """Each file's SHA-256 in hex, or "" for a file that cannot be read."""
    return [value or "" for value in read_once(paths, memo, file_digest, "Hashing")]


def file_stamp(path: Path) -> Stamp | None:
    try:
        info = path.stat()
    except OSError:
        return None
    if not stat.S_ISREG(info.st_mode):
        return None
    # The change time catches edits that restore the modification time.
    return f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {path.absolute()}", info.st_size


def readable_stamp(path: Path) -> Stamp | None:
    return file_stamp(path) if os.access(path, os.R_OK) else None


def read_once(
    paths: Sequence[Path],
    memo: Path,
    read: Callable[[Path], Any],
    title: str,
    stamp_of: Callable[[Path], Stamp | None] = file_stamp,
) -> list[Any]:
    """Return `read(path)` for each file, caching the JSON values in `memo`.

    A file that cannot be read gives None, and is tried again the next time.
    """
    known = Memo(memo)
    stamps = [stamp_of(path) for path in paths]
    new = {stamp: path for stamp, path in zip(stamps, paths, strict=True) if stamp and stamp[0] not in known}

    calls = [partial(_attempt, read, path) for path in new.values()]
    if calls:
        threads = Parallel(READERS, backend="threading", return_as="generator_unordered")
        numbered = (delayed(lambda n: (n, calls[n]()))(n) for n in range(len(calls)))
        order = list(new)
        with progress(title, sum(size for _, size in new)) as advance:
            for position, value in threads(numbered):
                key, size = order[position]
                if value is not None:
                    known[key] = value
                advance(size)
    return [known[stamp[0]] if stamp and stamp[0] in known else None for stamp in stamps]


def _attempt(read: Callable[[Path], Any], path: Path) -> Any:
    try:
        return read(path)
    except (OSError, MemoryError):
        return None
