"""Finding damaged parts, and setting them aside so that the next run makes them again."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from ..core.console import progress
from ..core.errors import DamageError
from ..core.files import atomic, digest, write_text
from ..core.memo import Memo
from .columns import CHECKSUMS, VIEWS
from .packing import read_contents
from .part import open_part
from .reader import ShardReader

DAMAGED = ".damaged"


def check_part(part: Path) -> None:
    """Read every byte of a part's images, and raise DamageError unless all are as they were written."""
    with open_part(part) as file:
        if lost := [view for view in VIEWS if view not in file]:
            raise DamageError(part, f"its {lost[0]} images are missing")
    rows = len(read_contents(part)["crops"].combine_chunks().flatten())
    for view in VIEWS:
        reader = ShardReader(part.parent, view)
        if len(reader.layout(part.name)[1]) != rows:
            raise DamageError(part, f"its {view} images and its rows differ in number")
        for row in range(rows):
            reader.read_bytes(part.name, row)


def check_rows(part: Path, rows: pd.DataFrame) -> None:
    """Raise DamageError unless the part lists the checksums of these rows of an index."""
    for view, column in CHECKSUMS.items():
        _, checksums = ShardReader(part.parent, view).layout(part.name)
        within = rows["row"].between(0, len(checksums) - 1).all()
        if not within or (checksums[rows["row"]] != rows[column]).any():
            raise DamageError(part, f"its {view} images are not those that the index names")


class Parts:
    """The parts in one folder of a crop store, with a record of those that passed their check."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checked = Memo(folder / ".checked")

    def __iter__(self) -> Iterator[Path]:
        return iter(sorted(self.folder.glob("part-*.h5")))

    @property
    def edition(self) -> str:
        """A token that changes with every repair, and goes into the names and bytes of later parts.

        If a rebuilt part had the same bytes as before, DVC would replace it with its cached copy, which is
        the damaged file.
        """
        path = self.folder / ".edition"
        return path.read_text() if path.exists() else ""

    def trust(self, part: Path) -> None:
        self.checked[_stamp(part)] = True

    def take(self, part: Path, source: "Parts") -> None:
        """Move another folder's part here."""
        if _stamp(part) in source.checked:
            self.trust(part)
        part.replace(self.folder / part.name)

    def damaged(self, quick: bool) -> list[DamageError]:
        """Return the damaged parts' errors.

        `quick` skips parts whose size and time are as at their last check.
        """
        parts = [part for part in self if not (quick and _stamp(part) in self.checked)]
        found = []
        with progress(f"Checking {len(parts):,} parts", len(parts)) as advance:
            for part in parts:
                try:
                    check_part(part)
                except DamageError as error:
                    found.append(error)
                else:
                    with suppress(OSError):  # the folder may be someone else's
                        self.trust(part)
                advance(1)
        return found

    def set_aside(self, part: Path) -> str:
        """Move a damaged part aside, and return a sentence that says so.

        The file is never modified, since DVC's cache may share it.
        """
        self._new_edition()
        aside = self.folder / DAMAGED / part.name
        aside.parent.mkdir(exist_ok=True)
        part.replace(aside)
        return f"It is now in {aside.parent}, which you may delete. Its videos are cropped again."

    def reissue(self, part: Path) -> None:
        """Give an intact part a new name and new bytes, so that DVC does not restore a damaged copy of it."""
        self._new_edition()
        new = part.with_name(f"part-{digest(part.name, self.edition)}.h5")
        with atomic(part) as temporary:
            shutil.copyfile(part, temporary)
            with temporary.open("r+b") as disk, h5py.File(disk, "r+") as file:
                file.attrs["edition"] = np.bytes_(self.edition)
        part.rename(new)

    def _new_edition(self) -> None:
        write_text(self.folder / ".edition", uuid.uuid4().hex)


def _stamp(part: Path) -> str:
    info = part.stat()  # the change time is not used, since every new hardlink updates it
    return f"{part.name} {info.st_size} {info.st_mtime_ns}"
