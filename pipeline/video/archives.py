"""Reading frames from tar archives. Nothing is unpacked, so a member's name is never used as a path."""

import lzma
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.guard import reset_stall_timer
from .suffixes import is_frame

MEMBERS = 200_000
MEMBER_BYTES = 64 * 2**20
GROWTH = 100  # how many times its own size an archive may unpack to, beyond one largest member
BROKEN = (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError)


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """Check each header in tarfile's subclass hook, before an oversized long name is read whole."""
        _check_member(archive, self)
        return super()._proc_member(archive)  # type: ignore[misc]


def open_archive(path: Path) -> tarfile.TarFile:
    return tarfile.open(path, tarinfo=_Member)


def frames_in(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    """Yield the regular members that are images. Raises one of BROKEN if the archive is truncated."""
    most = MEMBER_BYTES + GROWTH * Path(str(archive.name)).stat().st_size
    for count, member in enumerate(archive, 1):
        reset_stall_timer()
        _check_member(archive, member)  # an extended header may have changed the size
        if count > MEMBERS:
            raise _refusal(archive, f"has more than {MEMBERS:,} members")
        if member.offset_data > most:
            raise _refusal(archive, f"unpacks to more than {GROWTH} times its size")
        if member.isfile() and is_frame(member.name):
            yield member


def read_member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    file = archive.extractfile(member)
    assert file is not None
    return file.read()


def _check_member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
    if not 0 <= member.size <= MEMBER_BYTES:
        raise _refusal(archive, f"has a member of {member.size:,} bytes, not within {MEMBER_BYTES:,}")


def _refusal(archive: tarfile.TarFile, fault: str) -> InputError:
    return InputError(
        f"{archive.name!s} {fault}, which is the limit. Unpack it, or move it out of the dataset."
    )
