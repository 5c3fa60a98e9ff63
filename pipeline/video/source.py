"""One way to read a video file, a still image or a sequence of frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from ..core.errors import InputError
from ..core.files import file_digest
from .container import count_packets
from .decode import AvReader
from .picture import Picture
from .selection import Selection
from .stills import StillsReader


class Reader(Protocol):
    count: int  # frames in all; exact once `pictures` is exhausted
    rate: Fraction

    def pictures(self, selection: Selection) -> Iterator[tuple[int, Picture]]: ...


@dataclass(frozen=True)
class Source:
    path: Path
    kind: str = "video"
    member: str = ""

    def open(self, decoder: str = "av") -> Reader:
        if self.member:
            return StillsReader.from_archive(self.path, self.member)
        if self.kind == "sequence":
            return StillsReader.from_folder(self.path)
        if self.kind == "image":
            return StillsReader.from_image(self.path)
        if decoder == "decord":
            if not find_spec("decord"):
                raise InputError("The decoder decord is not installed: pip install decord")
            from .decord import DecordReader

            return DecordReader(self.path)
        return AvReader(self.path)

    def differs_from(self, sha256: str) -> bool:
        """Return whether the file's hash now differs from `sha256`. Sequences are not checked."""
        return bool(sha256) and self.kind != "sequence" and file_digest(self.path) != sha256

    def count(self) -> int:
        """Return the apparent number of frames, without decoding any, or 0 if the source cannot be read."""
        try:
            return count_packets(self.path) if self.kind == "video" else self.open().count
        except InputError:
            raise
        except Exception:
            return 0  # cropping meets the same fault, and records it
