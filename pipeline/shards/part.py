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
    """Return the same CRC-32 as zlib, seven times as fast."""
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
    """Write a part, given each view's row lengths and TIFF files.

    `contents` describes the rows, and is stored unchanged.
    """
    with atomic(path) as temporary, temporary.open("w+b") as disk:
        with h5py.File(disk, "w") as file:  # given a path, HDF5 crashes the process when the disk fills
            # Fixed-length strings need no HDF5 heap, and a damaged heap can hang HDF5.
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
    """Open a part for reading. HDF5's errors, including those in the caller's block, become DamageError."""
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
        if error.errno:  # a system error, such as no permission, is not damage
            raise InputError(f"{path} cannot be read: {os.strerror(error.errno)}.") from error
        raise DamageError(path, str(error)) from error
    except (LookupError, ValueError, TypeError, RuntimeError, AttributeError, MemoryError) as error:
        raise DamageError(path, str(error)) from error


def read_attribute(path: Path, name: str) -> str:
    """Return one of a part's attributes, or "" if it has none of that name."""
    with open_part(path) as file:
        return bytes(file.attrs.get(name, b"")).decode(errors="replace")


def views_of(file: h5py.File) -> list[str]:
    return [name for name in file if name != "contents"]
