"""Still images, and folders or archives of numbered frames, read as videos."""

import io
import re
import tarfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
from PIL import Image, ImageOps

from ..core.errors import VideoError
from ..core.guard import reset_stall_timer
from .archives import BROKEN, frames_in, open_archive, read_member
from .container import DEFAULT_RATE
from .heif import decode_heif
from .limits import IMAGE_BYTES, IMAGE_PIXELS, check_length, check_size
from .picture import Picture
from .selection import Selection
from .suffixes import is_frame


class StillsReader:
    """Frames are numbered from 0 in the order of the numbers in their names."""

    rate = DEFAULT_RATE

    def __init__(self, files: Sequence[tuple[str, Callable[[], bytes]]]) -> None:
        if not files:
            raise VideoError("unreadable", "the folder holds no image")
        check_length(len(files))
        self.files = sorted(files, key=lambda file: ([int(n) for n in re.findall(r"\d+", file[0])], file[0]))
        self.count = len(files)

    @classmethod
    def from_image(cls, path: Path) -> "StillsReader":
        return cls([(path.name, partial(_read_file, path))])

    @classmethod
    def from_folder(cls, folder: Path) -> "StillsReader":
        return cls(
            [(path.name, partial(_read_file, path)) for path in folder.iterdir() if is_frame(path.name)]
        )

    @classmethod
    def from_archive(cls, path: Path, folder: str) -> "StillsReader":
        archive, sequences = _list_archive(path, path.stat().st_ctime_ns)
        members = sequences.get(PurePosixPath(folder), [])
        return cls([(member.name, partial(read_member, archive, member)) for member in members])

    def pictures(self, selection: Selection) -> Iterator[tuple[int, Picture]]:
        for number in selection.frames(self.count):
            reset_stall_timer()
            name, read = self.files[number]
            yield number, Picture.from_rgb(_decode(name, read()))


def _read_file(path: Path) -> bytes:
    if path.stat().st_size > IMAGE_BYTES:
        raise VideoError("too_large", f"{path.name} has more than the limit of {IMAGE_BYTES:,} bytes")
    return path.read_bytes()


def _decode(name: str, data: bytes) -> np.ndarray:
    """OpenCV cannot tell an image's size without decoding it, so Pillow reads the header first."""
    try:
        with warnings.catch_warnings(action="ignore"):
            size = Image.open(io.BytesIO(data)).size
    except Image.DecompressionBombError as error:
        raise VideoError("too_large", f"{name} has more than the limit of {IMAGE_PIXELS:,} pixels") from error
    except Exception:  # OpenCV reads more kinds of TIFF, so let it try
        size = (0, 0)
    check_size(*size, IMAGE_PIXELS)
    if data[4:8] != b"ftyp":
        image = _with_opencv(data)
    elif size == (0, 0) and data[8:11] != b"avi":
        image = decode_heif(data)
    else:
        image = _with_pillow(data)  # AVIF, which OpenCV neither turns nor reads in every build
    if image is None:
        raise VideoError("unreadable", f"{name} is not a whole image")
    check_size(image.shape[1], image.shape[0], IMAGE_PIXELS)
    return image


def _with_opencv(data: bytes) -> np.ndarray | None:
    try:
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)  # follows EXIF rotation
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem:
            raise MemoryError from error
        return None


def _with_pillow(data: bytes) -> np.ndarray | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB"))
    except MemoryError:
        raise
    except Exception:  # Pillow has no one error for a bad file
        return None


@lru_cache(maxsize=2)  # an archive holds many sequences, and listing it takes longer than reading one
def _list_archive(
    path: Path, changed: int
) -> tuple[tarfile.TarFile, dict[PurePosixPath, list[tarfile.TarInfo]]]:
    archive = open_archive(path)
    sequences: dict[PurePosixPath, list[tarfile.TarInfo]] = {}
    with suppress(*BROKEN):  # the sequences before a cut are whole
        for member in frames_in(archive):
            sequences.setdefault(PurePosixPath(member.name).parent, []).append(member)
    return archive, sequences
