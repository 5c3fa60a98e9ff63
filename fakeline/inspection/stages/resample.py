"""The rows that were drawn: each sample's class balance, and which samples use a video."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from fakeline.pipeline.core.text import counted
from fakeline.pipeline.report.pages.charts import CLASSES
from fakeline.pipeline.store.parquet import read_table

from ..page import Page
from ..pictures import spread_rows, thumbnails
from ..plots import frame_lines
from ..request import Request
from ..stored import DatasetOutputs
from ..tables import rows_of_videos

FACE = ["id", "frame", "track"]
MOST_LINES = 40
MOST_PICTURED = 2  # samples


def overview(page: Page, data: DatasetOutputs, request: Request) -> None:
    rules = (data.stored.plan(f"resample/{data.name}") or {"samples": {}})["samples"]
    balances = []
    pictured: dict[str, list[tuple[int, pd.DataFrame]]] = {}
    training = {name for name, rule in rules.items() if rule["split"] == "train"}
    for file in sorted(_files(data, request), key=lambda file: file.stem not in training):
        rows = read_table(file, "sample", [*FACE, "label", "shard", "row"])
        rule: dict[str, Any] = rules.get(file.stem, {})
        counts = {name: (rows["label"] == label).sum() for label, name in enumerate(CLASSES)}
        if absent := [name for name in counts if not counts[name]]:
            page.warn(f"{file.stem} has no {' or '.join(absent)} rows.")
        balances.append(
            {"sample": file.stem, "seed": rule.get("seed")}
            | counts
            | {"repeats": rows.duplicated(FACE).sum(), "videos": rows["id"].nunique()}
        )
        if len(pictured) < MOST_PICTURED:
            pictured[file.stem] = [(label, spread_rows(own, 9)) for label, own in rows.groupby("label")]
    if not balances:
        page.say("These runs draw nothing from it.")
        return
    page.say(f"{counted(len(balances), 'sample')}. Repeats are rows drawn again, to balance the classes.")
    page.table(pd.DataFrame(balances).convert_dtypes(), bars=True, most=len(balances))
    if data.has("shard"):
        for name, classes in pictured.items():
            page.heading(f"From {name}")
            for label, rows in classes:
                page.gallery(
                    CLASSES[label],
                    thumbnails(page, data.folder("shard"), rows, "frame {row.frame}\n{row.id}", 128),
                )


def one_video(page: Page, data: DatasetOutputs, video: str, request: Request) -> bool:
    return bool(show_draws(page, data, video, _files(data, request)))


def show_draws(
    page: Page, data: DatasetOutputs, video: str, files: Collection[Path]
) -> dict[str, pd.DataFrame]:
    """Show which samples use the video. Returns its rows in each of those."""
    columns = ["variant", "frame", "track", "shard", "row"]
    drawn = {
        file.stem: rows for file in files if len(rows := rows_of_videos(file, "sample", [video], columns))
    }
    if not drawn:
        return drawn
    page.heading(f"Drawn in {len(drawn)} of {counted(len(files), 'sample')}")
    page.table(
        pd.DataFrame(
            {"sample": name, "frames": rows["frame"].nunique(), "rows": len(rows)}
            for name, rows in drawn.items()
        )
    )
    lines = {name: rows["frame"].unique().tolist() for name, rows in list(drawn.items())[:MOST_LINES]}
    frame_lines(page, lines, f"The frames drawn by {len(lines)} of the {counted(len(drawn), 'sample')}.")
    if data.has("shard"):
        faces = pd.concat(drawn.values()).drop_duplicates().sort_values(["frame", "track"])
        for variant, own in faces.groupby("variant"):
            shots = thumbnails(page, data.folder("shard"), spread_rows(own, 12), "frame {row.frame}")
            page.gallery(variant, shots, f"{len(shots)} of the {counted(len(own), 'face')} drawn")
    return drawn


def _files(data: DatasetOutputs, request: Request) -> list[Path]:
    files = sorted(data.folder("resample").glob("*.parquet"))
    if not request.run or not request.planned:
        return files
    plans = [request.planned[run] for run in request.runs("train")]
    samples = [
        s for p in plans for s in (p.run.train, p.run.val, *(test.sample for test in p.tests.values()))
    ]
    names = {sample.name for sample in samples if data.name in sample.rules}
    return [file for file in files if file.stem in names]
