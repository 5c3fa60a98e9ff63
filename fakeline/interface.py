"""Shards and trained detectors, for use in other programs. See docs/python.md."""

import warnings
from collections.abc import Callable, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Dataset

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.home import find_workspace
from fakeline.pipeline.engine.weights import load_network
from fakeline.pipeline.shards import columns
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.shards.reader import ShardReader

from .prediction.run import TrainedRun

NO_LABEL = -1


class ShardDataset(Dataset[tuple[Any, int]]):
    """The images of a shard folder, each as (3×S×S float32 RGB in [0, 1], label).

    Fake is 1 and real 0. A folder from `fakeline extract` has no labels, and gives -1.
    `view` is 320, 224 or "scene". `where` is a pandas query on the index, such as "split == 'test'".
    With `dtype=torch.uint8` the images stay bytes, 0 to 255, which a DataLoader passes on faster.
    Row i of `index` describes item i.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        view: int | str = 224,
        where: str | None = None,
        transform: Callable[[Tensor], Any] | None = None,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        if dtype not in (torch.float32, torch.uint8):
            raise InputError(f"The dtype is {dtype}. Choose torch.float32 or torch.uint8.")
        if str(view) not in columns.VIEWS:
            raise InputError(f"There is no view {view}. Choose one of {', '.join(columns.VIEWS)}.")
        index = ShardIndex.read(Path(folder)).index
        if view == columns.SCENE:
            index = index.dropna(subset=columns.SCENE_BOX[0])
        self.index = (index.query(where, level=1) if where else index).reset_index(drop=True)
        self.transform, self.dtype = transform, dtype
        self._reader = ShardReader(Path(folder).absolute(), str(view))
        # Arrays of numbers: looking up a pandas row takes as long as decoding its image.
        self._shard_of, shards = self.index["shard"].factorize()
        self._shards = list(shards)
        self._rows = self.index["row"].to_numpy()
        self._labels = np.asarray(self.index.get("label", np.full(len(self.index), NO_LABEL)))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, position: int) -> tuple[Any, int]:
        return self._items([position])[0]

    def __getitems__(self, positions: Sequence[int]) -> list[Any]:
        """Read a batch for a DataLoader, through a subclass's `__getitem__` if it overrides ours."""
        plain = type(self).__getitem__ is ShardDataset.__getitem__
        return (
            self._items(positions) if plain and len(positions) else [self[position] for position in positions]
        )

    def _items(self, positions: Sequence[int]) -> list[tuple[Any, int]]:
        """Read the items into one array, since mapping fresh memory costs as much as decoding into it."""
        places = [(self._shards[self._shard_of[n]], self._rows[n]) for n in positions]
        for place in places[1:]:
            self._reader.expect(*place)
        stored = (self._reader.read(*place) for place in places)  # in turn, so that they reuse one buffer
        first = next(stored)
        planes = np.empty((len(places), 3, *first.shape[:2]), np.uint8)
        for image, pixels in zip(planes, chain([first], stored), strict=True):
            cv2.split(pixels, list(image))  # ten times as fast as transposing
        images = planes if self.dtype == torch.uint8 else np.divide(planes, 255, dtype=np.float32)
        return [
            (self.transform(image) if self.transform else image, int(self._labels[n]))
            for image, n in zip(map(torch.from_numpy, images), positions, strict=True)
        ]


def load_detector(run: str | PathLike[str]) -> tuple[nn.Module, dict[str, Any]]:
    """Return a trained network, on the CPU and in eval mode, and the metadata saved with it.

    `run` is a weights file, a run's folder or, in a workspace, the name of a run or a detector.
    Warns if it was trained on synthetic data or with a reduced profile.
    """
    found = TrainedRun.find(run if isinstance(run, str) else Path(run), find_workspace())
    if found.caveat:
        warnings.warn(found.caveat, stacklevel=2)
    return load_network(found.weights)
