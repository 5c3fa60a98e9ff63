"""Writing a shard folder's crops as PNG files."""

from pathlib import Path

import cv2
import pandas as pd
from joblib import Parallel, delayed

from ..core.console import progress
from ..core.files import atomic, sweep
from .index import ShardIndex
from .reader import ShardReader

BATCH = 64


def export_crops(folder: Path, out: Path, size: int, workers: int = -1) -> int:
    """Write `out/<video>/<frame>.png`, and `<frame>_<track>.png` for faces other than the subject.

    A pipeline's dataset has several variants of a video, so its paths begin with `out/<variant>/<id>`.
    """
    index = ShardIndex.read(folder).index
    videos = index["variant"] + "/" + index["id"] if "variant" in index else index["path"]
    names = index["frame"].astype(str) + ("_" + index["track"].astype(str)).mask(index["subject"], "")
    files = (videos + "/" + names + ".png").str.replace(r"(?<![^/])\.\.(?![^/])", "__", regex=True)
    rows = index[["shard", "row"]].assign(file=files.str.lstrip("/"))  # so that no path escapes `out`
    for place in {file.rpartition("/")[0] for file in rows["file"]}:
        sweep(out / place)
    reader = ShardReader(folder, str(size))
    calls = (delayed(_write)(reader, rows[i : i + BATCH], out) for i in range(0, len(rows), BATCH))
    with progress(f"Writing {len(rows):,} crops", len(rows)) as advance:
        for written in Parallel(workers, prefer="threads", return_as="generator_unordered")(calls):
            advance(written)
    return len(rows)


def _write(reader: ShardReader, rows: pd.DataFrame, out: Path) -> int:
    for shard, row, file in rows.itertuples(index=False):
        _, png = cv2.imencode(".png", cv2.cvtColor(reader.read(shard, row), cv2.COLOR_RGB2BGR))
        with atomic(out / file) as temporary:
            temporary.write_bytes(png.tobytes())
    return len(rows)
