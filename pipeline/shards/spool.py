"""Spools: temporary files that hold one video's images, then their description, until they are packed."""

import json
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import cv2
import numpy as np

from ..core.errors import RETRYABLE_FAILURE, DamageError, InputError, VideoError
from ..core.files import atomic, scratch
from ..store.edits import check_loaded_code
from .part import checksum, encode_image

Span = tuple[int, int, int]  # where an image starts in the spool, its length and its CRC-32
FOOTER = struct.Struct("<QI")  # the description's length and CRC-32


@dataclass
class VideoResult:
    status: str = "ok"
    reason: str = ""
    frames: int = 0  # in the whole video
    chosen: int = 0  # frames that were searched for faces
    crops: list[dict[str, Any]] = field(default_factory=list)  # index columns, and "images": spans by view


class Spool:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    def add(self, image: np.ndarray) -> Span:
        tiff = encode_image(image)
        return self.file.tell(), self.file.write(tiff), checksum(tiff)

    def scratch(self, suffix: str) -> AbstractContextManager[Path]:
        """Return a temporary file beside the spool. If a kill leaves it behind, the next run deletes it."""
        return scratch(Path(self.file.name).parent, suffix)


class Job(Protocol):
    @property
    def key(self) -> str:
        """Identifies the result: a hash of the input's content, the settings and the code."""

    @property
    def work(self) -> float:
        """A number roughly proportional to the job's running time."""

    @property
    def expected_bytes(self) -> int:
        """The expected size of the job's images, or 0 if unknown."""

    def run(self, spool: Spool) -> VideoResult: ...


def run_job(job: Job, path: Path) -> VideoResult | None:
    """Write the job's spool to `path`. A possibly temporary failure is returned instead of being stored."""
    cv2.setNumThreads(1)
    try:
        with atomic(path) as temporary, temporary.open("wb") as file:
            try:
                outcome = job.run(Spool(file))
            except VideoError as error:
                outcome = VideoResult(error.status, error.reason)
            check_loaded_code()
            description = json.dumps(vars(outcome)).encode()
            file.write(description + FOOTER.pack(len(description), checksum(description)))
    except InputError:
        raise
    except FileNotFoundError:
        return VideoResult("missing", "the file does not exist")
    except OSError as error:
        return VideoResult(RETRYABLE_FAILURE, f"the file cannot be read: {error.strerror or error}")
    except MemoryError:
        return VideoResult(RETRYABLE_FAILURE, "memory ran out")
    except Exception as error:
        return VideoResult(RETRYABLE_FAILURE, f"{type(error).__name__}: {error}")
    return None


def read_outcome(path: Path) -> VideoResult:
    end = path.stat().st_size - FOOTER.size
    with path.open("rb") as file:
        length, crc = FOOTER.unpack(os.pread(file.fileno(), FOOTER.size, end)) if end > 0 else (0, 0)
    if not 0 < length <= end:
        raise DamageError(path, "it is cut short")
    [description] = read_spans(path, [(end - length, length, crc)])
    return VideoResult(**json.loads(description))


def read_spans(path: Path, spans: Iterable[Span]) -> Iterator[bytes]:
    with path.open("rb") as file:
        for start, length, crc in spans:
            data = os.pread(file.fileno(), length, start)
            if checksum(data) != crc:
                raise DamageError(path, "it fails its checksum")
            yield data


def check_spool(path: Path) -> None:
    """Raise DamageError if a spool is damaged. Spools are not synced, so a power cut can leave holes."""
    for _ in read_spans(
        path, (span for crop in read_outcome(path).crops for span in crop["images"].values())
    ):
        pass
