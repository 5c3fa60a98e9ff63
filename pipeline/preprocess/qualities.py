"""Choosing the files for a quality: the dataset's own if it has them, else better ones to re-encode."""

import pandas as pd

HQ_CRF = 23
NEARLY_ALL = 0.9
BEST_FIRST = ("", "raw", "c23")


def high_quality(catalog: pd.DataFrame) -> pd.DataFrame:
    """Return the videos as downloaded. For FaceForensics++ that means c23."""
    if (catalog["quality"] == "").all():
        return catalog.assign(crf=pd.Series(pd.NA, catalog.index, "Int32"))
    return compressed(catalog, HQ_CRF)


def compressed(catalog: pd.DataFrame, crf: int) -> pd.DataFrame:
    """Return a row per video available at this CRF. `crf` is set where the file must be re-encoded.

    All rows come from one quality. Filling gaps from another could let the encoder reveal the label.
    """
    official = f"c{crf}"
    own, *better = (catalog[catalog["quality"] == quality] for quality in (official, *BEST_FIRST))
    fallback = max(better, key=lambda rows: (rows["label"].nunique(), len(rows)))
    enough = own["label"].nunique() >= fallback["label"].nunique() and len(own) >= NEARLY_ALL * len(fallback)
    rows = own if enough else fallback
    return rows.assign(crf=pd.Series(crf, rows.index, "Int32").mask(rows["quality"] == official))
