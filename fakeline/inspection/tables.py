"""Reading large tables in part or in batches. An index can have ten million rows."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.store.parquet import read_table

BATCH = 250_000  # rows


def rows_of_videos(path: Path, kind: str, ids: Collection[str], columns: Sequence[str]) -> pd.DataFrame:
    with _scanner(
        path, kind, columns, ds.field("id").isin(pa.array(list(ids), pa.large_string()))
    ) as scanner:
        return scanner.to_table().to_pandas()


def whole_videos(path: Path, columns: Sequence[str], batch: int = BATCH) -> Iterator[pd.DataFrame]:
    """Yield an index in batches that never split a video, whose rows must be adjacent.

    The columns `id` and `variant` are always included.
    """
    with _scanner(path, "index", ["id", "variant", *columns], None, batch) as scanner:
        rest = None
        for piece in filter(len, scanner.to_batches()):
            rows = pd.concat([rest, piece.to_pandas()], ignore_index=True)
            last = (rows["id"] == rows["id"].iloc[-1]) & (rows["variant"] == rows["variant"].iloc[-1])
            rest = rows[last]
            if not last.all():
                yield rows[~last]
        yield scanner.projected_schema.empty_table().to_pandas() if rest is None else rest


@contextmanager
def _scanner(
    path: Path, kind: str, columns: Sequence[str], where: ds.Expression | None, batch: int = BATCH
) -> Iterator[ds.Scanner]:
    read_table(path, kind, [])  # refuses other formats
    try:
        file = ds.dataset(
            path, format=ds.ParquetFileFormat(page_checksum_verification=True, pre_buffer=False)
        )
        yield file.scanner(columns=list(columns), filter=where, batch_size=batch, batch_readahead=1)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
