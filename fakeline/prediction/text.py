"""Predictions as a terminal table, CSV or JSON. Each carries the run's caveat."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from fakeline.pipeline.core import console
from fakeline.pipeline.core.spreadsheet import to_csv
from fakeline.pipeline.metrics.verdict import THRESHOLD, verdict_of
from fakeline.pipeline.shards.columns import BOX

from .run import TrainedRun
from .scoring import Prediction

Row = dict[str, Any]
COLUMNS = {
    "video": ("path", "verdict", "score", "faces", "frames", "reason"),
    "face": ("path", "face", "verdict", "score", "frames", "first", "last", "reason"),
    "frame": ("path", "frame", "face", "track", "verdict", "score", *BOX, "reason"),
}


def printable(path: Path) -> str:
    """Return the path as text, escaping control characters and bytes that are not UTF-8."""
    return console.printable(os.fsencode(path).decode(errors="backslashreplace"))


def print_table(predictions: Sequence[Prediction], run: TrainedRun, per: str) -> None:
    rows = _rows(predictions, per)
    names = [name for name in COLUMNS[per] if any(row.get(name) not in (None, "") for row in rows)]
    columns = (
        Column(name, justify="left" if name in ("path", "verdict", "reason") else "right", overflow="fold")
        for name in names
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(_shown(name, row.get(name)) for name in names))
    terminal = Console(markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = 10_000  # a line per row, for grep
    terminal.print(table)
    terminal.print(f"\nScores are {run.about['model']}'s probability of fake. {run.caveat}", soft_wrap=True)


def as_csv(predictions: Sequence[Prediction], run: TrainedRun, per: str) -> str:
    rows = ([*map(row.get, COLUMNS[per]), run.caveat] for row in _rows(predictions, per))
    return to_csv([[*COLUMNS[per], "caveat"], *rows])


def as_json(predictions: Sequence[Prediction], run: TrainedRun) -> str:
    videos = [
        _video(prediction) | {"faces": _faces(prediction), "frames": _frames(prediction)}
        for prediction in predictions
    ]
    about = {key: run.about[key] for key in ("model", "profile", "synthetic")}
    about |= {"weights": printable(run.weights), "caveat": run.caveat, "threshold": THRESHOLD}
    return json.dumps(about | {"videos": videos}, indent=2) + "\n"


def _rows(predictions: Sequence[Prediction], per: str) -> list[Row]:
    """Return a row per video, face or frame. A file with no score always gets one row."""
    rows = []
    for prediction in predictions:
        video, frames = _video(prediction), prediction.frames
        if per == "video":
            rows.append(video | {"faces": frames["face"].nunique(), "frames": frames["frame"].nunique()})
        else:
            parts = _faces(prediction) if per == "face" else _frames(prediction)
            rows += [video | part for part in parts or [{}]]
    return rows


def _video(prediction: Prediction) -> Row:
    described = {key: getattr(prediction, key) for key in ("verdict", "score", "reason")}
    return {"path": printable(prediction.path)} | described


def _faces(prediction: Prediction) -> list[Row]:
    return [row | {"verdict": verdict_of(row["score"])} for row in prediction.faces.to_dict("records")]


def _frames(prediction: Prediction) -> list[Row]:
    frames = prediction.frames.round(dict.fromkeys(BOX, 0)).astype(dict.fromkeys(BOX, int))
    return [row | {"verdict": verdict_of(row["score"])} for row in frames.to_dict("records")]


def _shown(name: str, value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.3f}" if name == "score" else str(value)
