"""Which files give a dataset in a given quality: its own where it has them, else better ones re-encoded."""

import pandas as pd

HQ_CRF = 23
NEARLY_ALL = 0.9
BEST_FIRST = ("", "raw", "c23")


def high_quality(catalog: pd.DataFrame) -> pd.DataFrame:
    """The videos as downloaded. For FaceForensics++ that means c23."""
    if (catalog["quality"] == "").all():
        return catalog.assign(crf=pd.Series(pd.NA, catalog.index, "Int32"))
    return compressed(catalog, HQ_CRF)


def compressed(catalog: pd.DataFrame, crf: int) -> pd.DataFrame:
    """A row per video that can be had at this CRF. Its `crf` is set where the file must be re-encoded.

    All rows come from one quality. Filling gaps from another could tell real from fake by the encoder.
    """
    official = f"c{crf}"
    own, *better = (catalog[catalog["quality"] == quality] for quality in (official, *BEST_FIRST))
    fallback = max(better, key=lambda rows: (rows["label"].nunique(), len(rows)))
    enough = own["label"].nunique() >= fallback["label"].nunique() and len(own) >= NEARLY_ALL * len(fallback)
    rows = own if enough else fallback
    return rows.assign(crf=pd.Series(crf, rows.index, "Int32").mask(rows["quality"] == official))
