"""Faces to show side by side."""

import pandas as pd

MOST_METHODS = 5


def one_of_each(rows: pd.DataFrame, sources: int = 1) -> pd.DataFrame:
    """Pick a real frame and one of each method, `sources` times, and add a `title`. Scores play no part.

    Each set comes from one source video, if that video has all the methods.
    """
    frames = rows.drop_duplicates("id").sort_values(["label", "method", "group", "id"])
    frames = frames.assign(title=frames["method"].replace("", "fake").where(frames["label"] == 1, "real"))
    frames = frames[frames["title"].isin(frames["title"].unique()[: 1 + MOST_METHODS])]
    frames = frames.assign(rank_in_video=frames.groupby("title").cumcount())
    return frames[frames["rank_in_video"] < sources].sort_values("rank_in_video", kind="stable")


def worst_of(wrong: pd.DataFrame, most: int) -> pd.DataFrame:
    """Return up to `most` of each class's worst-scored frames, at most one per video."""
    ranked = wrong.iloc[(-(wrong["score"] - wrong["label"]).abs()).argsort(kind="stable")]
    return ranked.drop_duplicates(["dataset", "id"]).groupby("label").head(most)
