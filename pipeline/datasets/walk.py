"""Listing the files under a folder."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from ..core.errors import InputError

# Left by archivers, file systems and network drives, and often unreadable.
SYSTEM_FOLDERS = frozenset({"__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information", "@eaDir"})


def find_files(root: Path, suffixes: Collection[str]) -> list[str]:
    """The sorted POSIX paths, relative to `root`, of the files with one of these lower-case suffixes."""
    endings = tuple(suffixes)
    return sorted(path for path in walk(root) if path.lower().endswith(endings))


def walk(root: Path) -> Iterator[str]:
    """Yield every visible file's relative path, lazily.

    Links are followed unless they point to a parent folder. A broken link is yielded, so that it can be
    reported.
    """
    return _walk(root, "", frozenset(Path(os.path.realpath(root)).parents))


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    place = Path(os.path.realpath(folder))
    if place in above:
        return
    for entry in visible_entries(folder):
        if is_folder(entry):
            yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", above | {place})
        elif entry.is_symlink() or entry.is_file():
            yield prefix + entry.name


def visible_entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            visible = [e for e in entries if not e.name.startswith(".") and e.name not in SYSTEM_FOLDERS]
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from error
    return sorted(visible, key=lambda entry: entry.name)


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, or into a folder that we may not enter
        return False
