"""One HDF5 file of images.

Each view ("320", "224", "scene") is a group of datasets: `bytes`, the TIFF files of all rows end to end;
`offsets`, where row i is bytes[offsets[i]:offsets[i + 1]]; and `crc`, each row's CRC-32. A row without that
view is empty.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import h5py
import imagecodecs
import numpy as np

from ..core.errors import DamageError, InputError
from ..core.files import atomic
from ..store.formats import check_format, format_tag

BATCH = 64  # images to a write


def checksum(data: bytes) -> int:
    """zlib's CRC-32, seven times as fast."""
    return int(imagecodecs.deflate_crc32(data))


def encode_image(image: np.ndarray) -> bytes:
    """H×W×3 uint8 RGB as a one-strip zstd TIFF: smaller than PNG, and four times as fast to read."""
    zeroed = bytearray(2 * image.nbytes + 1024)  # libtiff skips a padding byte, which would be random
    tiff = imagecodecs.tiff_encode(
        image, 1, compression="zstd", predictor=True, rowsperstrip=len(image), out=zeroed
    )
    return bytes(tiff)


def write_part(
    path: Path,
    lengths: Mapping[str, Sequence[int]],
    images: Mapping[str, Iterable[bytes]],
    contents: bytes,
    attributes: Mapping[str, str] | None = None,
) -> None:
    """Write each view from the lengths of its rows and their TIFF files.

    `contents` says what the rows are, and is stored as it is.
    """
    with atomic(path) as temporary, temporary.open("w+b") as disk:
        with h5py.File(disk, "w") as file:  # given a path, HDF5 crashes the process when the disk fills
            # Text of fixed length needs no heap, damage to which can hang HDF5.
            for name, text in {"format": format_tag("shard"), **(attributes or {})}.items():
                if text:
                    file.attrs[name] = np.bytes_(text)
            file["contents"] = np.frombuffer(contents, np.uint8)
            file["contents"].attrs["crc"] = checksum(contents)
            for view, sizes in lengths.items():
                _write_view(file.create_group(view), sizes, iter(images[view]))
        disk.flush()
        os.fsync(disk.fileno())  # the only other copy of these pixels is about to be deleted


def _write_view(view: h5py.Group, sizes: Sequence[int], images: Iterator[bytes]) -> None:
    view["offsets"] = offsets = np.cumsum([0, *sizes], dtype=np.int64)
    data = view.create_dataset("bytes", (offsets[-1],), np.uint8)
    checksums: list[int] = []
    while batch := list(islice(images, BATCH)):
        start = offsets[len(checksums)]
        if chunk := b"".join(batch):
            data[start : start + len(chunk)] = np.frombuffer(chunk, np.uint8)
        checksums += map(checksum, batch)
    view["crc"] = np.array(checksums, np.uint32)


@contextmanager
def open_part(path: Path) -> Iterator[h5py.File]:
    """Whatever HDF5 cannot make sense of, in the caller's block too, is raised as damage."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            tag = file.attrs.get("format")
            tag = tag.decode(errors="replace") if isinstance(tag, bytes) else str(tag)
            if not (tag.startswith("fakeline-shard/") and tag.partition("/")[2].isdecimal()):
                raise DamageError(path, "it lacks a shard's format tag")
            check_format(path, "shard", tag)
            yield file
    except FileNotFoundError as error:
        raise DamageError(path, "it is missing") from error
    except OSError as error:
        if error.errno:  # the system's refusal, which says nothing about the file
            raise InputError(f"{path} cannot be read: {os.strerror(error.errno)}.") from error
        raise DamageError(path, str(error)) from error
    except (LookupError, ValueError, TypeError, RuntimeError, AttributeError, MemoryError) as error:
        raise DamageError(path, str(error)) from error


def read_attribute(path: Path, name: str) -> str:
    """Empty if the part lacks it."""
    with open_part(path) as file:
        return bytes(file.attrs.get(name, b"")).decode(errors="replace")


def views_of(file: h5py.File) -> list[str]:
    return [name for name in file if name != "contents"]
