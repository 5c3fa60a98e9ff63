"""Faces to show side by side."""

import pandas as pd

MOST_METHODS = 5


def one_of_each(rows: pd.DataFrame, sources: int = 1) -> pd.DataFrame:
    """A real frame and one of each method, `sources` times over, with their `title`. No score has a say.

    They come from one source video wherever it has them all.
    """
    first = rows.drop_duplicates("id").sort_values(["label", "method", "group", "id"])
    first = first.assign(title=first["method"].replace("", "fake").where(first["label"] == 1, "real"))
    first = first[first["title"].isin(first["title"].unique()[: 1 + MOST_METHODS])]
    first = first.assign(rank_in_video=first.groupby("title").cumcount())
    return first[first["rank_in_video"] < sources].sort_values("rank_in_video", kind="stable")


def worst_of(wrong: pd.DataFrame, most: int) -> pd.DataFrame:
    """Of wrongly scored frames, each class's worst, one a video."""
    ranked = wrong.iloc[(-(wrong["score"] - wrong["label"]).abs()).argsort(kind="stable")]
    return ranked.drop_duplicates(["dataset", "id"]).groupby("label").head(most)
