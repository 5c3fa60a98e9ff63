"""The rows of planned samples, from the outputs of `resample`."""

from functools import lru_cache
from pathlib import Path

import pandas as pd

from ...store.parquet import read_table
from ..data.samples import Samples
from .specs import SampleSpec


def rows_of(cache: Path, sample: SampleSpec) -> pd.DataFrame:
    """Read a sample's rows from all its datasets, adding the column `dataset`.

    The column `shard` becomes relative to cache/shard.
    """
    files = [cache / "resample" / dataset / f"{sample.name}.parquet" for dataset in sample.rules]
    return _read(*((file, file.stat().st_mtime_ns) for file in files))


def images_of(cache: Path, sample: SampleSpec, view: str) -> Samples:
    return Samples(cache / "shard", view, rows_of(cache, sample))


@lru_cache(maxsize=4)
def _read(*files: tuple[Path, int]) -> pd.DataFrame:
    rows = pd.concat(
        (read_table(file, "sample").assign(dataset=file.parent.name) for file, _ in files), ignore_index=True
    )
    return rows.assign(shard=rows["dataset"] + "/" + rows["shard"])
