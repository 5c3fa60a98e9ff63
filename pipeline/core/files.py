"""Atomic file writes, links and content hashes."""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import DISK_FULL, InputError, disk_full

TEMPORARY = f".{'[0-9a-f]' * 32}.tmp*"


@contextmanager
def scratch(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yield a name for a file that is deleted afterwards, or by `sweep` after a kill."""
    temporary = folder / f".{uuid.uuid4().hex}.tmp{suffix}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        if error.errno in DISK_FULL:
            raise disk_full(folder) from error
        raise


def sweep(folder: Path) -> None:
    """Delete the temporary files that killed runs left in a folder. No other run may be writing there."""
    for leftover in folder.glob(TEMPORARY):
        leftover.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name that replaces `path` on success.

    Replacing, unlike overwriting, never writes through a hardlink into DVC's cache.
    """
    with scratch(path.parent, path.suffix) as temporary:
        yield temporary
        temporary.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def link(source: Path, target: Path, independent: bool = False) -> None:
    """Make `target` a hardlink to `source`, so that the bytes are on disk once, or else a copy.

    Across disks, make a symbolic link, unless `independent` says that the target must outlast the source.
    """
    with atomic(target) as temporary:
        try:
            os.link(source.resolve(), temporary)
        except OSError as error:
            if error.errno == errno.EXDEV and not independent:
                temporary.symlink_to(source.resolve(strict=True))
            else:
                shutil.copy2(source, temporary)


def refuse_inside(out: Path, dataset: Path) -> None:
    if out.resolve().is_relative_to(dataset.resolve()):
        raise InputError(
            f"{out} lies inside {dataset}. Fakeline never writes into a dataset: choose another folder."
        )


def digest(*values: Any) -> str:
    """Return a short, stable hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
