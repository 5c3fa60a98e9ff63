"""Seeded samples of an index.

A frame's `sort_key` is a hash of the seed, its video and its number, so it depends neither on the order of
the rows nor on which other videos there are.
"""

import hashlib

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ..shards.columns import CHECKSUMS, SCENE_BOX
from .rule import SamplingRule

COLUMNS = [
    *(
        "variant",
        "id",
        "group",
        "label",
        "method",
        "split",
        "key",
        "frame",
        "track",
        "subject",
        "shard",
        "row",
    ),
    *CHECKSUMS.values(),
    *SCENE_BOX,
]
HELD_OUT = ["masked", "unclear"]  # columns that indexes from before release 0.4.0 lack
INDEX_COLUMNS = [*COLUMNS, "trainable", "faces", *HELD_OUT]  # the columns that `draw_sample` reads


def draw_sample(index: pd.DataFrame, videos: pd.DataFrame, rule: SamplingRule) -> pd.DataFrame:
    """Draw frames by `rule`. Rows are the face that carries the label (train and val), or all faces (test).

    A validation fake whose forged face is unclear gives all its faces, and none of them as `subject`.
    """
    if rule.split == "val":
        index = _for_validation(index)
    # Work on a few narrow columns, since an index can have ten million rows.
    eligible = np.flatnonzero(_eligible(index, videos, rule))
    rows = _with_sort_keys(
        index[["id", "label", "frame", "track"]].iloc[eligible].assign(position=eligible), rule
    )
    if rule.frames_per_video:
        rows = rows[rows["rank_in_video"] <= rule.frames_per_video]
    if rule.most or rule.balance == "trim":
        rows = _limit(rows, rule)
    order = _order(rows, "video", "frame", "track")
    if rule.balance == "repeat":
        order = order.repeat(_repeats(rows)[order])
    return index[COLUMNS].iloc[rows["position"].to_numpy()[order]].reset_index(drop=True)


def _for_validation(index: pd.DataFrame) -> pd.DataFrame:
    rows = index[index["split"] == "val"].astype(dict.fromkeys(HELD_OUT, bool))
    by_mask = rows["masked"].groupby([rows["variant"], rows["id"]]).transform("any")
    return rows.assign(subject=rows["masked"] | (rows["subject"] & ~by_mask & ~rows["unclear"]))


def _eligible(index: pd.DataFrame, videos: pd.DataFrame, rule: SamplingRule) -> pd.Series:
    eligible = (index["split"] == rule.split) & (index["variant"] == rule.variant)
    if rule.split == "train":
        eligible &= index["trainable"]
    elif rule.split == "val":  # a box detector scores only the frames that have a subject
        eligible &= index["subject"] | (index["unclear"] & (not rule.scenes))
    if rule.method:
        eligible &= (index["label"] == 0) | (index["method"] == rule.method)
    if rule.real_only:
        eligible &= index["label"] == 0
    if rule.scenes:
        eligible &= index[SCENE_BOX[0]].notna()
    if rule.single_face:
        eligible &= index["subject"] & (index["faces"] == 1)
    if rule.apart_from_test:
        eligible &= ~index["group"].isin(videos["group"][videos["split"] == "test"])
    return eligible


def _with_sort_keys(rows: pd.DataFrame, rule: SamplingRule) -> pd.DataFrame:
    """Adds each frame's `sort_key`, and its `rank_in_video` among its video's frames."""
    video, names = rows["id"].factorize(sort=True)
    frame = rows["frame"].to_numpy(np.uint64)
    salt = pd.util.hash_array(names.to_numpy(object), hash_key=f"{rule.seed:016}")
    rows = rows.drop(columns="id").assign(
        video=video, sort_key=pd.util.hash_array(salt[video] + frame) >> np.uint64(12)
    )
    if rule.every > 1:
        rows = rows[rows["frame"] == rows.groupby([video, frame // rule.every])["frame"].transform("min")]
    rows = rows.iloc[_order(rows, "video", "sort_key")]
    return rows.assign(
        rank_in_video=rows["sort_key"]
        .ne(rows["sort_key"].shift(fill_value=0))
        .groupby(rows["video"])
        .cumsum()
    )


def _order(rows: pd.DataFrame, *columns: str) -> np.ndarray:
    """Return a stable sort order. Arrow sorts later columns only within ties, which is faster than NumPy."""
    table = pa.table({name: rows[name].to_numpy() for name in columns})
    return compute.sort_indices(table, [(name, "ascending") for name in columns]).to_numpy().view(np.int64)


def _limit(rows: pd.DataFrame, rule: SamplingRule) -> pd.DataFrame:
    """Keep at most the rule's number of frames of each class, spread over that class's videos."""
    frames = rows[["label", "rank_in_video", "sort_key"]].drop_duplicates()
    frames = frames.iloc[_order(frames, "rank_in_video", "sort_key")]
    most = np.bincount(frames["label"], minlength=2)
    most = np.minimum(most, rule.most or most)
    if rule.balance == "trim" and most.all():
        most[:] = most.min()
    return rows.merge(frames[frames.groupby("label").cumcount() < most[frames["label"]]])


def _repeats(rows: pd.DataFrame) -> np.ndarray:
    """Return how often to repeat each row so that the classes are equal.

    The remainder is spread over the rarer class's videos.
    """
    repeats = np.ones(len(rows), np.int64)
    rare, common = sorted((np.flatnonzero(rows["label"] == label) for label in (0, 1)), key=len)
    if len(rare):
        repeats[rare], extra = divmod(len(common), len(rare))
        repeats[rare[_order(rows.iloc[rare], "rank_in_video", "sort_key", "track")[:extra]]] += 1
    return repeats


def missing_class(rows: pd.DataFrame, split: str, scenes: bool = False, real_only: bool = False) -> str:
    """Return a clause that names the class which these rows lack, or "" if none is lacking."""
    needed = ("real",) if real_only else ("real", "fake")
    absent = [name for label, name in enumerate(needed) if not (rows["label"] == label).any()]
    where = " in a whole frame (see frames.scenes)" if scenes else ""
    return f"the {split} split has no {absent[0]} video with a usable face{where}" if absent else ""


def rows_digest(rows: pd.DataFrame) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(rows, index=False).to_numpy()).hexdigest()[:24]
