"""AUC. It has its own module because a run's key covers all the code that training imports."""

import numpy as np
from numpy.typing import ArrayLike


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the probability that a fake (label 1) outscores a real, with ties counting half.

    The result is NaN without both classes, or if a score is NaN.
    """
    fake = np.asarray(labels, bool)
    values, rank = np.unique(np.asarray(scores, float), return_inverse=True)
    counts = (np.bincount(rank[which], minlength=len(values)) for which in (~fake, fake))
    return float("nan") if np.isnan(values).any() else float(auc_of_counts(*counts))


def auc_of_counts(real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """Compute AUC from each class's counts, ordered by rising score along the last axis."""
    with np.errstate(invalid="ignore"):
        return (fake * (real.cumsum(-1) - real / 2)).sum(-1) / (real.sum(-1) * fake.sum(-1))
