"""How well the label can be told from a video's measurements, without any of its pixels."""

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GroupKFold

from ..engine.runs.specs import SampleSpec
from ..metrics.classification import estimate
from ..plan.layout import Cell, FigureLayout
from ..sampling.draw import missing_class
from ..store.parquet import read_table
from .cells import Value, needs
from .conditions import describe_conditions
from .results import Results
from .sheet import MeasuredRow, Sheet, SheetCell

CLUES = {
    "Resolution": ["width", "height"],
    "Face size": ["face"],
    "Frame count": ["frames"],
    "Bit rate": ["bits_per_frame"],
    "All four": ["width", "height", "face", "frames", "bits_per_frame"],
}
FOLDS = 5
NOTES = [
    "Video AUC of a forest that sees only these numbers, cross-validated by source video within each test "
    "split. Near 50, the measurement does not give the label away. Well above it, a detector can score "
    "without judging the face, if the measurement leaves a trace in its input.",
    "Bit rate is the file's bits per frame, sound included.",
]


def shortcut_sheet(results: Results, figure: FigureLayout) -> Sheet:
    cell = Cell(metric="auc", percent=True)
    rows = [
        MeasuredRow(title, "", [SheetCell(cell, value, None) for value in _check(results, sample)])
        for title, sample in figure.samples.items()
    ]
    for name in figure.needs:
        lacking = SheetCell(cell, Value(needs(results, [name])), None)
        rows.append(MeasuredRow(results.layout.titles[name], "", [lacking] * len(CLUES)))
    shown = describe_conditions(results, list(figure.samples.values()), figure.changed)
    return Sheet(figure.title, shown, [f"{clue} AUC (%)" for clue in CLUES], [], rows, NOTES, [], "Dataset")


def _check(results: Results, sample: SampleSpec) -> list[Value]:
    listed = results.listed(sample)
    videos = _measurements(results, next(iter(sample.rules)), listed)
    groups, names = videos["group"].factorize(sort=True)
    if skip_reason := missing_class(videos, "test") or ("needs two source videos" if len(names) < 2 else ""):
        return [Value(skip_reason)] * len(CLUES)
    values = []
    for columns in CLUES.values():
        scores = guess_labels(videos[columns].to_numpy(float), videos["label"].to_numpy(), groups)
        found = estimate(videos["label"], scores, groups, len(names), results.layout.bootstrap)["auc"]
        interval = found._replace(draws=100 * found.draws).interval(0, 100)
        values.append(Value(number=100 * found.value, interval=interval, coverage=(len(videos), len(listed))))
    return values


def guess_labels(clues: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return each video's probability of being fake, from a forest not trained on its group."""
    scores = np.full(len(labels), 0.5)
    for known, unseen in GroupKFold(min(FOLDS, len(set(groups)))).split(clues, groups=groups):
        if len(set(labels[known])) == 2:
            # Balance the classes, so that a fold's share of fakes does not leak into the scores.
            leaf = max(len(known) // 200, 1)
            forest = ExtraTreesClassifier(20, min_samples_leaf=leaf, class_weight="balanced", random_state=0)
            scores[unseen] = forest.fit(clues[known], labels[known]).predict_proba(clues[unseen])[:, 1]
    return scores.round(6)


def _measurements(results: Results, dataset: str, listed: pd.DataFrame) -> pd.DataFrame:
    columns = ["variant", "id", "subject", "width", "height", "y0", "y1"]
    faces = read_table(results.cache / "shard" / dataset / "index.parquet", "index", columns)
    faces = faces[(faces["variant"] == "hq") & faces["subject"] & faces["id"].isin(listed["id"])]
    sizes = faces.assign(face=faces["y1"] - faces["y0"]).groupby("id")[["width", "height", "face"]].median()
    videos = listed.merge(sizes, on="id")
    return videos.assign(bits_per_frame=8 * videos["bytes"] / videos["frames"])
