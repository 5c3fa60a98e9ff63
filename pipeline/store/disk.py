"""The space that files take, when many of them are hardlinks."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

Inode = tuple[int, int]


def inode(info: os.stat_result) -> Inode:
    return info.st_dev, info.st_ino


def disk_usage(*paths: Path) -> int:
    """The bytes of these files and folders, each file counted once."""
    return sum({inode(info): info.st_size for info in _stats(paths)}.values())


def bytes_freed_by(paths: Iterable[Path]) -> int:
    """Return the bytes that deleting these paths frees: those of files with no link elsewhere."""
    infos = list(_stats(paths))
    links = Counter(map(inode, infos))
    return sum({inode(i): i.st_size for i in infos if links[inode(i)] == i.st_nlink}.values())


def files_under(*paths: Path) -> Iterator[Path]:
    for path in paths:
        inside = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        yield from inside if path.is_dir() else [path]


def outputs_of(home: Path) -> Iterator[Path]:
    return files_under(*(path for path in home.glob("cache/*") if path.name != "store"), home / "results")


def _stats(paths: Iterable[Path]) -> Iterator[os.stat_result]:
    for file in files_under(*paths):
        with suppress(FileNotFoundError):  # a stage may be running
            yield file.stat()
