"""Finding the videos worth checking, from the boxes and statuses that cropping stored."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fakeline.pipeline.faces.alignment import tilt
from fakeline.pipeline.faces.subjects import MOST_TILT
from fakeline.pipeline.shards.columns import BOX, LANDMARKS
from fakeline.pipeline.shards.faults import NOT_FAILURES

from .tables import whole_videos

VIDEO = ["variant", "id"]
COLUMNS = ["frame", "track", "subject", "faces", "score", *BOX, *LANDMARKS]
JUMP = 1  # a move by the face's own size, or a doubling or halving of that size
SELDOM = 0.5  # of the frames searched
MEASURES = ["faces", "crowded", "seen", "size", "score", "tilt", "tracks", "jump", "before", "after"]


class Suspicion(NamedTuple):
    title: str
    videos: pd.DataFrame  # the worst first, each with its `finding` and the `focus` frames that show it


def measure_index(index: Path) -> pd.DataFrame:
    return pd.concat(map(measure_tracks, whole_videos(index, COLUMNS)), ignore_index=True)


def measure_tracks(crops: pd.DataFrame) -> pd.DataFrame:
    """Return a row per video that describes its faces.

    `faces` is the most faces in one frame, and `crowded` is that frame. The subject is in `seen` frames and
    `tracks` tracks, with a mean `size` in pixels and detection `score`, and a median `tilt` in degrees. Its
    largest `jump` is from the frame `before` to the frame `after`. In choosing it, a change of track counts
    as an extra move of `JUMP`.
    """
    crops = crops.assign(video=crops.groupby(VIDEO, sort=False).ngroup())
    fullest = crops.loc[crops.groupby("video")["faces"].idxmax()].set_index("video")
    own = crops[crops["subject"]].sort_values(["video", "frame"])
    x0, y0, x1, y1 = (own[side] for side in BOX)
    size, continued = np.maximum(x1 - x0, y1 - y0), own["video"].diff() == 0
    move = np.hypot((x0 + x1).diff(), (y0 + y1).diff()) / (size + size.shift())
    jump = np.maximum(move, np.log2(size).diff().abs()).where(continued, 0)
    changed = continued & (own["track"].diff() != 0)
    own = own.assign(
        size=size, jump=jump, rank=jump + JUMP * changed, before=own["frame"].shift(fill_value=0)
    )
    own["tilt"] = np.abs(tilt(own[list(LANDMARKS)].to_numpy(float).reshape(-1, 5, 2)))
    by_video = own.groupby("video")
    worst = own.loc[by_video["rank"].idxmax()].set_index("video")
    return (
        fullest[[*VIDEO, "faces"]]
        .assign(crowded=fullest["frame"], seen=by_video.size(), tracks=by_video["track"].nunique())
        .join(by_video[["size", "score"]].mean())
        .assign(tilt=by_video["tilt"].median())
        .assign(jump=worst["jump"], before=worst["before"], after=worst["frame"])
    )


def suspicions(videos: pd.DataFrame, measures: pd.DataFrame) -> list[Suspicion]:
    """Return every kind of suspicious video, even if it has no cases. `videos` is from videos.parquet."""
    usable = videos.merge(measures, on=VIDEO)
    crowded = usable[usable["faces"] > 1].sort_values("faces", ascending=False, kind="stable")
    jumpy = usable[(usable["jump"] >= JUMP) | (usable["tracks"] > 1)]
    jumpy = jumpy.sort_values("jump", ascending=False, kind="stable")
    turned = usable[usable["tilt"] > MOST_TILT].sort_values("tilt", ascending=False, kind="stable")
    usable["share"] = usable["seen"] / usable["chosen"]
    seldom = usable[usable["share"] < SELDOM].sort_values("share", kind="stable")

    def excluded(title: str, which: pd.Series) -> Suspicion:
        rows = videos[which]
        finding = rows["reason"].where(
            rows["status"].isin(NOT_FAILURES), rows["status"] + ": " + rows["reason"]
        )
        return Suspicion(title, rows.assign(finding=finding, focus=[()] * len(rows)))

    def kept(title: str, rows: pd.DataFrame, finding: Callable[[Any], str], *focus: str) -> Suspicion:
        findings = [finding(video) for video in rows[[*MEASURES, "chosen"]].itertuples()]
        return Suspicion(title, rows.assign(finding=findings, focus=rows[list(focus)].to_numpy().tolist()))

    return [
        excluded("Excluded: no face", videos["status"] == "no_face"),
        excluded("Excluded: cannot be read", ~videos["status"].isin(NOT_FAILURES)),
        excluded("Excluded: missing", videos["status"] == "missing"),
        kept("Several faces", crowded, lambda v: f"{v.faces} faces in frame {v.crowded}", "crowded"),
        kept("A jump in the track", jumpy, _jump, "before", "after"),
        kept("A face in few frames", seldom, lambda v: f"seen in {v.seen} of the {v.chosen} frames searched"),
        kept(
            "A turned face",
            turned,
            lambda v: f"the face lies at {v.tilt:.0f}°, and its crops are turned back",
        ),
    ]


def _jump(video: Any) -> str:
    broken = f", and the subject has {video.tracks} tracks" if video.tracks > 1 else ""
    return f"a move of {video.jump:.1f} face sizes from frame {video.before} to {video.after}{broken}"
