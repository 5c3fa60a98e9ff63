"""Turning face scores into a video's verdict, for both the tables and `fakeline predict`."""

import pandas as pd

THRESHOLD = 0.5  # scores above it count as fake


def face_of(rows: pd.DataFrame) -> pd.Series:
    """Return a face id for each row. All the subject's tracks share the id -1, which sorts first."""
    return rows["track"].mask(rows["subject"], -1)


def verdict_of(score: float) -> str:
    return "fake" if score > THRESHOLD else "real"
