"""The metrics of one run on one test set."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..metrics.blocks import map_by_block
from ..metrics.boxes import mean_average_precision, operating_point
from ..metrics.classification import Estimate, estimate
from ..metrics.verdict import THRESHOLD, face_of
from ..plan.layout import ScoreRef
from ..sampling.draw import missing_class
from .results import Results, cached_per_results

VIDEO = ["dataset", "id"]
COMMON = {"auc": "AUC", "balanced_accuracy": "ACC", "eer": "EER"}
LEVELS = {"": "Frame", "video_": "Video", "listed_": "Video, unscored at 0.5"}  # by a metric's prefix


class Measurement(NamedTuple):
    skip_reason: str = ""
    frames: int = 0
    scored: int = 0  # videos
    listed: int = 0
    sources: int = 0  # source groups among the scored videos
    metrics: dict[str, Estimate] = {}
    # The video metrics, where `metrics` is empty only because every fake's forged face is unclear.
    by_video: dict[str, Estimate] = {}


@cached_per_results
def measure(results: Results, source: ScoreRef) -> Measurement:
    if skip_reason := results.skip_reason(source.run):
        return Measurement(skip_reason)
    faces, listed = results.scores(source), results.listed_for(source)
    frames, videos = results.frames(source), video_scores(faces)
    counts = len(frames), len(videos), len(listed), _key(videos, "group").nunique()
    sample = results.sample(source)
    if skip_reason := missing_class(faces, sample.rule.split, sample.rule.scenes):
        return Measurement(
            "the file lacks these videos" if results.outside(source.run) else skip_reason, *counts
        )

    unscored = listed[~_key(listed, "id").isin(_key(videos, "id"))]
    if any(rule.may_skip_videos for rule in sample.rules.values()):
        unscored = unscored[unscored["status"] != "ok"]  # the others are usable and were just not sampled
    levels = frames, videos, pd.concat([videos, unscored[[*VIDEO, "group", "label"]].assign(score=THRESHOLD)])
    # Number the groups from all listed videos, so that tests on these videos share bootstrap draws.
    groups = pd.Index(_key(results.listed(sample), "group").unique()).sort_values()
    metrics: dict[str, Estimate] = {}
    for prefix, rows in zip(LEVELS, levels, strict=True):
        numbers = groups.get_indexer(_key(rows, "group"))
        found = estimate(rows["label"], rows["score"], numbers, len(groups), results.layout.bootstrap)
        metrics |= {prefix + name: value for name, value in found.items()}
    if frames["label"].nunique() < 2:
        by_video = {name: value for name, value in metrics.items() if name.startswith(("video_", "listed_"))}
        return Measurement("every fake's forged face is unclear", *counts, by_video=by_video)
    return Measurement("", *counts, metrics)


def video_scores(faces: pd.DataFrame) -> pd.DataFrame:
    """Score each video with the highest mean score among its persistent faces."""
    means = faces.groupby([*VIDEO, "group", "label", face_of(faces)])["score"].mean()
    return means.groupby([*VIDEO, "group", "label"]).max().reset_index()


def lacks_frames(results: Results, source: ScoreRef) -> bool:
    """Return whether most of a test set is face crops, in which there is no box to find."""
    sample = results.sample(source)
    counts = [results.face_crops(sample, name) for name in sample.rules]
    return 2 * sum(crops for crops, _ in counts) > sum(videos for _, videos in counts)


@cached_per_results
def measure_boxes(results: Results, source: ScoreRef) -> dict[str, float]:
    truth, found = results.frames(source), results.detections(source)
    average = mean_average_precision(truth, found)
    point = operating_point(truth, found, results.record(source.run)["validation"]["confidence"])
    return {"map50": average.at_50, "map": average.at_50_to_95} | {
        f"box_{name}": value for name, value in point._asdict().items()
    }


@cached_per_results
def block_maps(results: Results, source: ScoreRef) -> np.ndarray:
    return map_by_block(results.frames(source), results.detections(source), results.layout.blocks)


def _key(rows: pd.DataFrame, column: str) -> pd.Series:
    """Prefix a column's names with their dataset, since they are unique only within one."""
    return rows["dataset"] + "/" + rows[column]
