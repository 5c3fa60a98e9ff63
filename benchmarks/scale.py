"""Planning, resampling and reporting at the real datasets' sizes, without pixels."""

import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from fakeline.pipeline.core.files import read_json, write_json
from fakeline.pipeline.datasets.ffpp import METHODS
from fakeline.pipeline.engine.runs.images import rows_of
from fakeline.pipeline.plan.layout import ReportLayout
from fakeline.pipeline.report.results import Results
from fakeline.pipeline.report.sheet import Sheet
from fakeline.pipeline.sampling.draw import INDEX_COLUMNS
from fakeline.pipeline.store.parquet import write_table

from .bench import Bench, Row, timed
from .workspace import new_workspace

FRAMES = 100  # of each video in the index
TABLES = ["famdnet_t1", "famdnet_t2"]


def large_inputs(bench: Bench) -> Iterator[Row]:
    for rows in (1_000_000, 10_000_000):
        with bench.scratch() as folder:
            yield from _index(folder, rows)


def _index(folder: Path, rows: int) -> Iterator[Row]:
    """FaceForensics++'s shape in both qualities, under `paper`, with random scores."""
    for name in ("original_sequences/youtube", "manipulated_sequences/Deepfakes"):
        (videos := folder / "data" / name / "c23" / "videos").mkdir(parents=True)
        (videos / "000.mp4").touch()
    workspace = new_workspace(
        folder, {"datasets": {"ffpp": str(folder / "data")}, "profile": "paper", "tables": TABLES}
    )
    planning = timed([sys.executable, "-m", "fakeline.stages.plan"], workspace)
    _write_index(workspace / "cache/shard/ffpp", rows)
    sampling = timed([sys.executable, "-m", "fakeline.stages.resample", "ffpp"], workspace)
    yield Row(f"`resample`, index of {rows:,} rows", str(sampling), note=f"`plan` {planning.seconds:.1f} s")

    cache = workspace / "cache"
    results = Results(ReportLayout.model_validate(read_json(cache / "plan/report.json")), cache, cache)
    for run, evaluation in results.layout.evaluations.items():
        for name, test in evaluation.tests.items():
            scores = rows_of(cache, test.sample)
            scores = scores.assign(score=np.random.default_rng(0).random(len(scores)))
            write_table(results.path("evaluate", run, f"{name}.parquet"), "scores", scores)
    start = perf_counter()
    for table in results.layout.tables.values():
        Sheet.of(results, table)
    note = f"36 measurements with their intervals, on up to {len(scores):,} frames each"
    yield Row("FAMDnet's Tables 1 and 2 from its scores", f"{perf_counter() - start:.1f} s", note=note)


def _write_index(folder: Path, rows: int) -> None:
    number = np.arange(rows // FRAMES // 2)
    one = pd.DataFrame(
        {"id": number.astype(str), "group": (number // 10).astype(str), "label": np.sign(number % 5)}
    )
    one["method"] = np.array(["", *METHODS])[number % 5]
    one["split"] = np.array(["train"] * 5 + ["val", "test"])[number // 10 % 7]
    videos = pd.concat([one.assign(variant="hq"), one.assign(variant="lq")], ignore_index=True)
    videos = videos.assign(status="ok", quality="c23", crf=np.nan, key=videos["id"].str.zfill(24))
    index = videos.loc[videos.index.repeat(FRAMES)].assign(
        frame=np.tile(np.arange(FRAMES, dtype=np.int32), len(videos))
    )
    index = index.assign(
        subject=True,
        masked=False,
        unclear=False,
        trainable=index["split"] == "train",
        shard=f"shards/part-{0:024}.h5",
    )
    write_table(folder / "videos.parquet", "videos", videos)
    write_table(
        folder / "index.parquet", "index", index.reindex(columns=INDEX_COLUMNS, fill_value=np.int32(0))
    )
    write_json(folder / "dataset.json", {"notes": []})
