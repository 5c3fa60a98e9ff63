"""The copy of the code in an old workspace: as it was released, as it was committed and as it is now."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from fakeline.pipeline.core.errors import InputError

FOLDERS = ("models", "pipeline", "stages")
VERSION_FILE = ".fakeline-version"
BYTECODE = "__pycache__"


def git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, input=given, capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError("A workspace is a git repository, and git is not installed.") from None
    if done.returncode:
        raise InputError(f"`git {arguments[0]}` failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return done.stdout


def release_commit(home: Path) -> str:
    """Return the commit in which `fakeline init`, or an upgrade by hand, added the unedited code."""
    if git(home, "rev-parse", "--is-shallow-repository").strip() == b"true":
        raise InputError(
            "This clone is shallow, so your edits cannot be told from Fakeline's code. "
            "Run `git fetch --unshallow` first."
        )
    commit = git(home, "log", "-1", "--no-show-signature", "--format=%h", "--", VERSION_FILE).decode().strip()
    if not commit or VERSION_FILE not in committed_files(home, commit, VERSION_FILE):
        raise InputError(
            f"git holds no {VERSION_FILE}, so your edits cannot be told from Fakeline's code. "
            "Restore it from the commit that `fakeline init` made, or make a new workspace."
        )
    return commit


def committed_files(home: Path, commit: str, *paths: str) -> dict[str, bytes]:
    """Return the content of a commit's files under these paths. A link's content is its target."""
    blobs = {}
    for line in filter(None, git(home, "ls-tree", "-r", "-z", commit, "--", *paths).split(b"\0")):
        about, _, name = line.partition(b"\t")
        if about.split()[1] == b"blob":
            blobs[os.fsdecode(name)] = about.split()[2]
    stream = git(home, "cat-file", "--batch", given=b"".join(blob + b"\n" for blob in blobs.values()))
    files, position = {}, 0
    for path in blobs:
        start = stream.index(b"\n", position) + 1
        end = start + int(stream[position:start].split()[2])
        files[path], position = stream[start:end], end + 1
    return files


def files_in(home: Path, *folders: str) -> list[str]:
    """List the files and links under these folders, without bytecode. Links are not followed."""
    found = []
    for folder in folders:
        if (home / folder).is_symlink():
            found.append(folder)
            continue
        for parent, subfolders, names in (home / folder).walk():
            subfolders[:] = [name for name in subfolders if name not in (BYTECODE, ".git")]
            found += [(parent / name).relative_to(home).as_posix() for name in names]
    return sorted(found)


def content_of(path: Path) -> bytes:
    """Read a file as git would store it."""
    return os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()


def delete_committed(home: Path, spared: list[str]) -> list[str]:
    """Delete the old code's files that the last commit holds byte for byte. Returns the files that remain."""
    committed = committed_files(home, "HEAD", *FOLDERS, VERSION_FILE)
    version = [VERSION_FILE] if (home / VERSION_FILE).exists() else []
    for name in [*files_in(home, *FOLDERS), *version]:
        if name in committed and name not in spared and content_of(home / name) == committed[name]:
            (home / name).unlink()
    for folder in (home / name for name in FOLDERS if not (home / name).is_symlink()):
        for parent, _, names in folder.walk(top_down=False):
            for name in names:
                if parent.name == BYTECODE and name.endswith(".pyc"):
                    (parent / name).unlink()
            with suppress(OSError):  # it is not empty
                parent.rmdir()
    return [name for name in [*files_in(home, *FOLDERS), *version] if os.path.lexists(home / name)]
