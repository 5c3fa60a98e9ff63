"""Random reads of 320 px crops from shards, beside a folder of PNG files under a DataLoader."""

import os
from collections.abc import Callable, Iterator, Sized
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from fakeline.pipeline.engine.data.samples import Samples
from fakeline.pipeline.engine.devices.hardware import Hardware

from .bench import Bench, Row, in_turn, speeds, timed
from .clips import headline_clips

BATCH = 8


def random_reads(bench: Bench) -> Iterator[Row]:
    from torch import uint8
    from torchvision.datasets import ImageFolder
    from torchvision.io import decode_image
    from torchvision.transforms import ToTensor

    from fakeline import ShardDataset

    with bench.scratch() as folder:
        shards, pictures = folder / "shards", folder / "pictures"
        timed(["fakeline", "extract", headline_clips(bench), shards, *bench.weights()])
        seconds = timed(["fakeline", "export", shards, pictures, "--size", 320]).seconds
        dataset = ShardDataset(shards, 320)
        yield Row(f"`fakeline export`, {len(dataset):,} crops", f"{seconds:.1f} s")
        readers = [
            partial(_as_in_training, Samples(shards, "320", dataset.index)),
            partial(_under_data_loader, ShardDataset(shards, 320, dtype=uint8)),
            partial(_under_data_loader, ImageFolder(pictures, loader=decode_image)),
            partial(_under_data_loader, dataset),
            partial(_under_data_loader, ImageFolder(pictures, ToTensor())),
        ]
        for state, evicted in (("warm", None), ("cold", folder)):
            trainer, ours, as_bytes, floats, theirs = in_turn(
                *(partial(_rate, read, evicted) for read in readers)
            )
            for work, rate in (("The trainer's loader", trainer), ("`ShardDataset`", ours)):
                yield speeds(f"{work}, bytes, {state}", rate, "torchvision's `ImageFolder`", as_bytes, 2)
            yield speeds(f"`ShardDataset`, floats, {state}", floats, "the same with `ToTensor`", theirs, 2)
        ready = partial(_under_data_loader, [dataset[0]] * len(dataset))
        limit = in_turn(partial(_rate, ready, None))[0]
        yield Row("A DataLoader that only passes on ready floats", f"{limit:,.0f} images/s")


def _under_data_loader(dataset: Any) -> Iterator[Sized]:
    from torch.utils.data import DataLoader

    return (images for images, _ in DataLoader(dataset, BATCH, shuffle=True, num_workers=os.cpu_count() or 1))


def _as_in_training(samples: Samples) -> Iterator[Sized]:
    from fakeline.pipeline.engine.data.loader import Loader, Request
    from fakeline.pipeline.engine.devices.runtime import Runtime

    order = np.random.default_rng().permutation(len(samples))
    loader = Loader(samples, Runtime(Hardware(workers=os.cpu_count()), 0), None)
    return loader.batches(map(Request, np.array_split(order, len(order) // BATCH)))


def _rate(read: Callable[[], Iterator[Sized]], evicted: Path | None) -> float:
    """Images a second in one pass, after dropping the files under `evicted` from the system's cache."""
    os.sync()
    for path in evicted.rglob("*") if evicted else ():
        if path.is_file():
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    # From the first batch to the last: a real epoch is too long to feel its workers start and end.
    (start, _), *later = ((perf_counter(), len(batch)) for batch in read())
    return sum(count for _, count in later) / (later[-1][0] - start)
