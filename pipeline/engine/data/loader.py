"""Batches of uint8 images, read ahead from shards.

The workers are threads. Reading, decoding, JPEG and shrinking all release the GIL, and threads write
straight into pinned memory, start at once, need no shared memory and cannot outlive a kill.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...preprocess.degradations.jpeg import jpeg
from ...shards.reader import ShardReader
from ..devices.runtime import Runtime
from .samples import Samples

IMAGES_PER_TASK = 8
Batch = tuple[Tensor, list[Future]]


class Request(NamedTuple):
    """One batch to read."""

    positions: np.ndarray  # row positions in the samples
    qualities: np.ndarray | None = None  # JPEG quality per image, 0 for no compression
    # Transforms an image, given its index in the batch.
    edit: Callable[[int, np.ndarray], np.ndarray] | None = None


class Loader:
    def __init__(self, samples: Samples, runtime: Runtime, network: object) -> None:
        """Images larger than the network's `input_size` are shrunk to it, with the networks' own filter."""
        self.runtime, self.change = runtime, samples.change
        self.read: Callable[[str, int], np.ndarray] = ShardReader(samples.folder, samples.view).read
        self.shard_of, shards = samples.rows["shard"].factorize()
        self.shards = list(shards)
        self.rows = samples.rows["row"].to_numpy()
        stored = len(self._image(0))
        self.side = min(stored, getattr(network, "input_size", stored))

    def batches(self, requests: Iterable[Request]) -> Generator[Tensor, None, None]:
        """Yield a B×S×S×3 uint8 RGB batch for each request, reading ahead."""
        pool = ThreadPoolExecutor(self.runtime.workers, "loader")
        pending: deque[Batch] = deque()
        try:
            for request in requests:
                pending.append(self._start(pool, request))
                if len(pending) > max(2, 2 * self.runtime.workers * IMAGES_PER_TASK // len(request[0])):
                    yield _finish(pending.popleft())
            while pending:
                yield _finish(pending.popleft())
        finally:
            pool.shutdown(cancel_futures=True)

    def batch(self, positions: np.ndarray) -> Tensor:
        [images] = self.batches([Request(positions)])
        return images

    def _start(self, pool: ThreadPoolExecutor, request: Request) -> Batch:
        positions, qualities, edit = request
        shape = (len(positions), self.side, self.side, 3)
        images = torch.empty(shape, dtype=torch.uint8, pin_memory=self.runtime.cuda)
        slots = images.numpy()

        def fill(start: int) -> None:
            for i in range(start, min(start + IMAGES_PER_TASK, len(positions))):
                image = self._image(positions[i])
                if edit:
                    image = edit(i, image)
                if qualities is not None and qualities[i]:
                    image = jpeg(image, qualities[i])
                slots[i] = image if len(image) == self.side else _shrink(image, self.side)

        return images, [pool.submit(fill, start) for start in range(0, len(positions), IMAGES_PER_TASK)]

    def _image(self, position: int) -> np.ndarray:
        image = self.read(self.shards[self.shard_of[position]], self.rows[position])
        return self.change(image) if self.change else image


def _finish(batch: Batch) -> Tensor:
    images, tasks = batch
    for task in tasks:
        task.result()
    return images


def _shrink(image: np.ndarray, side: int) -> np.ndarray:
    planes = torch.from_numpy(image)[None].permute(0, 3, 1, 2)
    small = functional.interpolate(planes, (side, side), mode="bilinear", antialias=True)
    return small[0].permute(1, 2, 0).numpy()
