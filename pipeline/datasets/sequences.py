"""Folders of frames, on disk or in a tar archive. Either way the same frames give the same hash."""

import hashlib
import posixpath
import tarfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.files import digest, file_digest
from ..video.archives import BROKEN, frames_in, open_archive, read_member
from ..video.suffixes import is_frame
from .hashing import Stamp, read_once
from .walk import visible_entries

Content = tuple[str, int]  # hash and bytes
Frame = tuple[str, str, int]  # name, hash and bytes
FOLDER_HASHES = "frame-folders.jsonl"  # a memo in the store


def hash_folders(folders: Sequence[Path], store: Path) -> list[Content]:
    """Each folder's hash and size, or "" and 0 if it cannot be read."""
    found = (
        read_once(folders, store / FOLDER_HASHES, read_folder, "Hashing frames", folder_stamp)
        if folders
        else []
    )
    return [(content[0], content[1]) if content else ("", 0) for content in found]


def folder_stamp(folder: Path) -> Stamp | None:
    """Return one stamp for all of a folder's frames, which keeps a million files out of the memo."""
    try:
        infos = {entry.name: entry.stat() for entry in visible_entries(folder) if is_frame(entry.name)}
    except (OSError, InputError):
        return None
    state = [(name, info.st_size, info.st_mtime_ns, info.st_ctime_ns) for name, info in infos.items()]
    return digest(str(folder.absolute()), state), sum(info.st_size for info in infos.values())


def read_folder(folder: Path) -> Content:
    names = [entry.name for entry in visible_entries(folder) if is_frame(entry.name)]
    return _content([(name, file_digest(folder / name), (folder / name).stat().st_size) for name in names])


def read_archive(path: Path) -> tuple[dict[str, Content], bool]:
    """Return the sequences by their folder in the archive, and whether the archive is complete.

    If a damaged archive breaks off inside a sequence, that sequence is left out.
    """
    frames: dict[str, list[Frame]] = defaultdict(list)
    folder = ""
    try:
        with open_archive(path) as archive:
            for member in frames_in(archive):
                folder, name = posixpath.split(member.name)
                data = read_member(archive, member)
                frames[folder].append((name, hashlib.sha256(data).hexdigest(), len(data)))
            # tarfile mistakes truncation between two members for the end, so look for the closing block.
            archive.fileobj.seek(archive.offset)
            whole = archive.fileobj.read(tarfile.BLOCKSIZE) == bytes(tarfile.BLOCKSIZE)
    except BROKEN:
        whole = False
    if not whole:
        frames.pop(folder, None)
    return {folder: _content(found) for folder, found in frames.items()}, whole


def _content(frames: list[Frame]) -> Content:
    return hashlib.sha256(repr(sorted(frames)).encode()).hexdigest(), sum(size for *_, size in frames)
