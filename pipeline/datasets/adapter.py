"""What a dataset's module provides."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from .record import Split, Video


@dataclass
class Listing:
    """A dataset as its adapter found it."""

    videos: list[Video]
    notes: list[str]
    drawable: tuple[Split, ...] = ()  # the splits that are drawn from train if no video has them
    official: bool = True  # overlaps between official splits are reported; between a user's, refused
    blocks: dict[str, str] = field(default_factory=dict)  # by id: wider than a group, and never parted either
    contents: dict[str, tuple[str, int]] = field(default_factory=dict)  # by id: hash and bytes, if known


class Adapter(Protocol):
    EXPECTED: str  # completes the sentence "Expected ..."
    SUFFIXES: Collection[str]  # of the files that hold pixels

    def recognise(self, root: Path) -> bool:
        """Whether `root` has this dataset's layout, judged from a few folder listings."""

    def check(self, root: Path) -> None:
        """Raise InputError for whatever is wrong and can be seen without reading a video."""

    def read(self, root: Path, store: Path) -> Listing:
        """List the dataset. `store` is a folder for memos and downloads."""
