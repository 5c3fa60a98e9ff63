"""Finding a dataset's folders despite other spellings and the extra levels that unpacking adds."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

from ..core.errors import InputError
from ..core.notes import first_few
from ..video.suffixes import VIDEO_SUFFIXES
from .walk import find_files, is_folder, visible_entries

WRAPPERS = 2  # how many folders may lie between the root and the dataset


@lru_cache(1024)  # the same few folders come up for every file
def plain(name: str) -> str:
    """Remove a name's letter case and separators, so that `Real Train` matches `real_train`."""
    return re.sub(r"[\s_-]+", "", name).lower()


def children(folder: Path | None) -> dict[str, Path]:
    """A folder's entries by their plain names."""
    if folder is None or not folder.is_dir():
        return {}
    return {plain(entry.name): folder / entry.name for entry in visible_entries(folder)}


def matching_folders(
    folder: Path, matches: Callable[[set[str]], bool], depth: int = WRAPPERS
) -> Iterator[Path]:
    """The topmost folders, from `folder` down, whose entries' plain names match."""
    try:
        entries = visible_entries(folder)
    except InputError:  # skip folders that cannot be read, such as other users'
        return
    if matches({plain(entry.name) for entry in entries}):
        yield folder
    elif depth:
        for entry in filter(is_folder, entries):
            yield from matching_folders(folder / entry.name, matches, depth - 1)


def only_folder(root: Path, matches: Callable[[set[str]], bool]) -> Path:
    """Return the one matching folder under a recognised root. Raises InputError if there are several."""
    found = list(matching_folders(root, matches))
    if len(found) > 1:
        names = first_few([relative(folder, root) for folder in found])
        raise InputError(f"{root} holds several copies of the dataset: {names}. Set the root to one of them.")
    return found[0]


def relative(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix()


def videos_in(folder: Path | None, root: Path) -> list[str]:
    """List the videos under a folder, relative to the root.

    If there is a `videos` subfolder, only that is listed: other tools leave millions of frames beside it.
    """
    if folder is None:
        return []
    folder = children(folder).get("videos", folder)
    prefix = relative(folder, root)
    return [f"{prefix}/{path}" for path in find_files(folder, VIDEO_SUFFIXES)]


def stem(path: str) -> str:
    """A file's name without its folders, of either kind of slash, and without its suffix."""
    return path.replace("\\", "/").rpartition("/")[2].rsplit(".", 1)[0]


def base_folder(root: Path) -> Path:
    """The folder that a dataset's paths are relative to. Its root may be a CSV file."""
    return root.parent if root.is_file() else root
