"""Random access to the images of a shard folder."""

import os
import sys
from pathlib import Path

import imagecodecs
import numpy as np

from ..core.errors import DamageError, InputError
from .columns import CHECKSUMS
from .packing import read_contents
from .part import checksum, open_part, views_of


class ShardReader:
    """Reads one view ("320", "224" or "scene") by the index's `shard` and `row`, and checks each image's CRC.

    h5py is used only to locate a view's bytes. Reading them directly avoids h5py's global lock and holds no
    file open, so one reader serves any number of threads, forks and shards.
    """

    def __init__(self, folder: Path, view: str) -> None:
        self.folder = folder
        self.view = view
        self._layouts: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def read(self, shard: str, row: int) -> np.ndarray:
        """The image as H×W×3 uint8 RGB."""
        try:
            return imagecodecs.tiff_decode(self.read_bytes(shard, row))
        except (imagecodecs.TiffError, ValueError, IndexError) as error:
            raise InputError(
                f"{self.folder / shard}: row {row} holds no readable {self.view} image."
            ) from error

    def expect(self, shard: str, row: int) -> None:
        """Ask the kernel to prefetch an image, so that waits for the disk overlap."""
        bounds = self.layout(shard)[0][row : row + 2]
        length = np.diff(bounds).sum()
        if sys.platform == "linux" and length:  # 0 would fetch the rest of the file
            with (self.folder / shard).open("rb", buffering=0) as file:
                os.posix_fadvise(file.fileno(), bounds[0], length, os.POSIX_FADV_WILLNEED)

    def read_bytes(self, shard: str, row: int) -> bytes:
        """The image as a TIFF file."""
        positions, checksums = self.layout(shard)
        start, end = positions[row : row + 2]
        with (self.folder / shard).open("rb", buffering=0) as file:
            tiff = os.pread(file.fileno(), end - start, start)
        if checksum(tiff) != checksums[row]:
            raise DamageError(self.folder / shard, f"the {self.view} image of row {row} fails its checksum")
        return tiff

    def layout(self, shard: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the file offsets of the rows, with the end of the last, and each row's CRC-32."""
        if shard not in self._layouts:
            self._layouts[shard] = self._read_layout(self.folder / shard)
        return self._layouts[shard]

    def _read_layout(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        with open_part(path) as file:
            if self.view not in file:
                views = ", ".join(views_of(file))
                raise InputError(f"{path} has no images of size {self.view}. It has: {views}.")
            view = file[self.view]
            positions = view["offsets"][:] + (view["bytes"].id.get_offset() or 0)
            if "crc" in view:
                checksums = view["crc"][:]
            else:  # the first release kept them in `contents` alone
                crops = read_contents(path, ["crops"])["crops"].combine_chunks().flatten()
                checksums = crops.field(CHECKSUMS[self.view]).to_numpy()
            bounds = np.concatenate([[0], positions, [path.stat().st_size]])
            if (bounds[1:] < bounds[:-1]).any() or len(checksums) != len(positions) - 1:
                raise DamageError(path, f"the offsets of its {self.view} images make no sense")
            return positions, checksums
