"""Packing spools into a part, and reading back what a part holds."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..core.errors import DamageError
from ..core.files import digest
from ..store.steps import exclusions_version
from .columns import CHECKSUMS, CROP_TYPES, VIEWS
from .part import checksum, open_part, write_part
from .spool import read_outcome, read_spans

LIBRARIES = ("av", "opencv-python-headless", "onnxruntime")  # whose versions may change a pixel
CONTENTS = pa.schema(
    {
        "key": pa.string(),
        "status": pa.string(),
        "reason": pa.string(),
        "frames": pa.int32(),
        "chosen": pa.int32(),
        "crops": pa.list_(pa.struct({name: pa.type_for_alias(kind) for name, kind in CROP_TYPES.items()})),
    }
)


def pack(spools: Sequence[Path], folder: Path, edition: str) -> Path:
    """Move the spools, each named by its key, into one new part. See `Parts.edition` for `edition`."""
    outcomes = [read_outcome(spool) for spool in spools]
    for crop in (crop for outcome in outcomes for crop in outcome.crops):
        crop["images"] = dict.fromkeys(VIEWS, (0, 0, 0)) | crop["images"]
        crop |= {CHECKSUMS[view]: checksum for view, (_, _, checksum) in crop["images"].items()}
    spans = {
        view: [[crop["images"][view] for crop in outcome.crops] for outcome in outcomes] for view in VIEWS
    }

    def images(view: str) -> Iterator[bytes]:
        for spool, wanted in zip(spools, spans[view], strict=True):
            yield from read_spans(spool, wanted)

    rows = [{"key": spool.name, **vars(outcome)} for spool, outcome in zip(spools, outcomes, strict=True)]
    contents = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(rows, CONTENTS), contents, compression="zstd")
    # With the exclusions in the name, videos that are tried again never replace their earlier part.
    part = folder / f"part-{digest([spool.name for spool in spools], edition, exclusions_version())}.h5"
    write_part(
        part,
        {view: [length for video in spans[view] for _, length, _ in video] for view in VIEWS},
        {view: images(view) for view in VIEWS},
        contents.getvalue().to_pybytes(),
        {"edition": edition, "exclusions": str(exclusions_version()), "libraries": _libraries()},
    )
    for spool in spools:
        spool.unlink()
    return part


@cache
def _libraries() -> str:
    found = (library for name in LIBRARIES for library in distributions(name=name))
    return ", ".join(dict.fromkeys(f"{library.name} {library.version}" for library in found))


def read_contents(part: Path, columns: list[str] | None = None) -> pa.Table:
    """A row per video, with its crops nested in the order of the part's rows."""
    with open_part(part) as file:
        contents = file["contents"][:].tobytes()
        if file["contents"].attrs.get("crc") not in (None, checksum(contents)):  # the first release had none
            raise DamageError(part, "its list of contents fails its checksum")
        return pq.ParquetFile(pa.BufferReader(contents)).read(columns)


def unnest(contents: pa.Table, shard: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a part's contents into a table of videos and a table of crops, both with the video's `key`."""
    nested = contents["crops"].combine_chunks()
    crops = pa.Table.from_struct_array(nested.flatten()).to_pandas()
    crops.insert(0, "key", contents["key"].take(pc.list_parent_indices(nested)).to_pandas())
    videos = contents.drop_columns("crops").to_pandas().assign(crops=nested.value_lengths().to_numpy())
    return videos.assign(part=shard), crops.assign(shard=shard, row=np.arange(len(crops), dtype=np.int32))
