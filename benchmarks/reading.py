"""Random reads from shards, beside a folder of PNG files, both under a DataLoader."""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from .bench import Bench, Row, timed, verdict
from .clips import headline_clips


def random_reads(bench: Bench) -> Iterator[Row]:
    from torchvision.datasets import ImageFolder
    from torchvision.transforms import ToTensor

    from fakeline import ShardDataset

    with bench.scratch() as folder:
        shards, pictures = folder / "shards", folder / "pictures"
        timed(["fakeline", "extract", headline_clips(bench), shards, *bench.weights()])
        seconds = timed(["fakeline", "export", shards, pictures, "--size", 320]).seconds
        ours, theirs = ShardDataset(shards, 320), ImageFolder(pictures, ToTensor())
        yield Row(f"`fakeline export`, {len(ours):,} crops", f"{seconds:.1f} s")
        for state in ("warm", "cold"):
            rates = [
                median(_rate(dataset, files if state == "cold" else None) for _ in range(3))
                for dataset, files in ((ours, shards), (theirs, pictures))
            ]
            result = f"{rates[0] / rates[1]:.2f}× as fast" + verdict("2×", rates[0] >= 2 * rates[1])
            shown = [f"{rate:,.0f} images/s" for rate in rates]
            yield Row(
                f"`ShardDataset`, 320 px, {state}", shown[0], "torchvision's `ImageFolder`", shown[1], result
            )


def _rate(dataset: Any, evict: Path | None) -> float:
    from torch.utils.data import DataLoader

    os.sync()
    for path in evict.rglob("*") if evict else ():
        if path.is_file():
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start = perf_counter()
    loader = DataLoader(dataset, batch_size=8, shuffle=True, num_workers=os.cpu_count() or 1)
    return sum(len(images) for images, _ in loader) / (perf_counter() - start)
