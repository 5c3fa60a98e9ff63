"""Tables on disk: Parquet files tagged with their format."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..core.errors import InputError
from ..core.files import atomic, digest
from .formats import check_format, format_tag


def write_table(path: Path, kind: str, rows: pd.DataFrame) -> None:
    table = pa.Table.from_pandas(rows, preserve_index=False)
    with atomic(path) as temporary:
        tagged = table.replace_schema_metadata(
            {"format": format_tag(kind), "names": digest(table.column_names)}
        )
        pq.write_table(tagged, temporary, compression="zstd", write_page_checksum=True)


def read_table(path: Path, kind: str, columns: list[str] | None = None) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(path, page_checksum_verification=True)
        table = file.read(columns)
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    metadata = {key: value.decode(errors="replace") for key, value in (table.schema.metadata or {}).items()}
    check_format(path, kind, metadata.get(b"format"))
    # Parquet's checksums cover the values, but not the columns' names.
    if b"names" in metadata and metadata[b"names"] != digest(file.schema_arrow.names):
        raise InputError(f"{path} cannot be read: the names of its columns are damaged.")
    return table.to_pandas()


def kind_of_table(path: Path) -> str | None:
    """Return a Parquet file's kind: "" if it is not Fakeline's, and None if it cannot be read."""
    try:
        tag = (pq.read_schema(path).metadata or {}).get(b"format", b"").decode(errors="replace")
    except (OSError, ValueError, pa.ArrowException):
        return None
    return tag.removeprefix("fakeline-").partition("/")[0] if tag.startswith("fakeline-") else ""
