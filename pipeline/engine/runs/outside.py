"""Reading per-frame scores that other code produced, and storing them like a run's scores."""

import math
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ...core.console import say
from ...core.errors import InputError
from ...core.files import write_json
from ...core.notes import first_few
from ...datasets.labelfiles import read_rows
from ...datasets.layout import plain
from ...datasets.registry import BUILT_IN
from ...sampling.draw import rows_digest
from ...store.parquet import read_table, write_table
from .images import rows_of
from .specs import PROVENANCE, EvaluationSpec

COLUMNS = {
    "dataset": ("dataset",),
    "video": ("video", "id", "path"),
    "variant": ("variant",),
    "frame": ("frame",),
    "score": ("score",),
}
VIDEO = ["dataset", "variant", "id"]


def store_outside_scores(file: Path, evaluation: EvaluationSpec, cache: Path, out: Path) -> None:
    """Write the file's scores for each test set.

    A test set keeps our videos and labels, but uses whichever of their frames the file has scored.
    """
    datasets = {name for test in evaluation.tests.values() for name in test.sample.rules}
    listed = [folder.name for folder in sorted(cache.glob("catalog/*/"))]
    given, about = _identify(file, read_scores(file, listed), datasets, cache) if datasets else None, {}
    for name, test in evaluation.tests.items():
        videos = rows_of(cache, test.sample)[[*VIDEO, "group", "label", "method", "split"]].drop_duplicates()
        scores = videos.merge(given, on=VIDEO).assign(track=0, subject=True)
        write_table(out / f"{name}.parquet", "scores", scores)
        about[name] = {"rows": len(scores), "hash": rows_digest(scores)}
    write_json(out / PROVENANCE, about)


def read_scores(file: Path, datasets: Sequence[str] = ()) -> pd.DataFrame:
    """Read and validate a CSV of scores. `datasets` are the names that params.yaml lists."""
    rows, names = [], {plain(name): name for name in (*BUILT_IN, *datasets)}
    for where, row in read_rows(file, COLUMNS, required=("dataset", "video", "frame", "score")):
        if not (dataset := names.get(plain(row["dataset"]))):
            raise InputError(
                f"{where}: the dataset is {row['dataset']!r}. Write one of {', '.join(names.values())}."
            )
        frame, score = _number(row["frame"]), _number(row["score"])
        if not (frame >= 0 and frame.is_integer()):
            raise InputError(f"{where}: the frame is {row['frame']!r}. Write its number.")
        if not 0 <= score <= 1:
            raise InputError(
                f"{where}: the score is {row['score']!r}. Write the probability of fake, as 0.25."
            )
        rows.append(
            (dataset, row["variant"].lower() or "hq", row["video"].replace("\\", "/"), int(frame), score)
        )
    if not rows:
        raise InputError(f"{file} has no scores.")
    return pd.DataFrame(rows, columns=["dataset", "variant", "video", "frame", "score"])


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _identify(file: Path, scores: pd.DataFrame, datasets: set[str], cache: Path) -> pd.DataFrame:
    """Give each row the `id` of its video, which the file may name by id or by path."""
    parts = []
    for dataset in sorted(datasets):
        catalog = read_table(cache / "catalog" / dataset / "videos.parquet", "catalog")
        files = catalog[catalog["member"] == ""]
        ids = dict(zip(files["path"], files["id"], strict=True)) | {key: key for key in catalog["id"]}
        rows = scores[scores["dataset"] == dataset]
        unknown = set(rows["video"]) - ids.keys()
        if unknown and len(unknown) == rows["video"].nunique():
            example = catalog["id"].iloc[0]
            raise InputError(
                f"{file}: {dataset} has none of {first_few(unknown)}. Its videos have ids like {example}."
            )
        if unknown:
            say(f"{file}: skipping videos that {dataset} does not have: {first_few(unknown)}.")
        parts.append(rows.assign(id=rows["video"].map(ids).astype("str")).dropna(subset="id"))
    found = pd.concat(parts)[[*VIDEO, "frame", "score"]].drop_duplicates()
    for twice in found[found.duplicated([*VIDEO, "frame"])].itertuples():
        raise InputError(f"{file} gives frame {twice.frame} of {twice.id} two scores. Keep one face a frame.")
    return found
