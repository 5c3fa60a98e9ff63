"""From faces' scores to a video's, the same in the tables and in `fakeline predict`."""

import pandas as pd

THRESHOLD = 0.5  # scores above it count as fake


def face_of(rows: pd.DataFrame) -> pd.Series:
    """Tells a video's faces apart. The subject's tracks are one face, which sorts first."""
    return rows["track"].mask(rows["subject"], -1)


def verdict_of(score: float) -> str:
    return "fake" if score > THRESHOLD else "real"
