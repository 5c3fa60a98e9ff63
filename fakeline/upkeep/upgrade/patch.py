"""The user's edits of the old code that no plug-in takes over, as a patch."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .old_code import FOLDERS, content_of, git
from .registries import Addition, without_registration

LARGEST_FILE = 1_000_000  # bytes. A larger one is data, such as weights


class Edits(NamedTuple):
    changes: dict[str, tuple[bytes | None, bytes | None]]  # by path: as released and as now. None is absent
    too_large: list[str]


def find_edits(
    home: Path, released: Mapping[str, bytes], moved: Collection[str], additions: list[Addition]
) -> Edits:
    listed = git(home, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *FOLDERS)
    edits = Edits({}, [])
    for path in sorted({*released, *map(os.fsdecode, filter(None, listed.split(b"\0")))} - {*moved}):
        file = home / path
        exists = file.is_symlink() or file.is_file()
        if "__pycache__" in file.parts[-2:]:
            continue
        if exists and file.lstat().st_size > LARGEST_FILE:
            edits.too_large.append(path)
            continue
        before, after = (
            content and without_registration(path, content, additions)
            for content in (released.get(path), content_of(file) if exists else None)
        )
        if before != after:
            edits.changes[path] = before, after
    return edits


def as_patch(changes: Mapping[str, tuple[bytes | None, bytes | None]]) -> bytes:
    """Let git compare the two sides in a repository of their own, so that the user's is not touched."""
    with TemporaryDirectory() as folder:
        git(repository := Path(folder), "init", "--quiet")
        trees = []
        for side in (0, 1):
            for path, contents in changes.items():
                if (content := contents[side]) is not None:
                    (repository / "files" / path).parent.mkdir(parents=True, exist_ok=True)
                    (repository / "files" / path).write_bytes(content)
            (repository / "files").mkdir(exist_ok=True)
            git(repository, "--work-tree=files", "-c", "core.autocrlf=false", "add", "--all", "--force")
            trees.append(git(repository, "write-tree").decode().strip())
            shutil.rmtree(repository / "files")
        return git(repository, "diff-tree", "-r", "--patch", "--binary", *trees)
