"""Comparing box detectors on disjoint blocks of one test set."""

import numpy as np
import pandas as pd
from scipy import stats

from ..core.files import digest
from .boxes import mean_average_precision


def deal_blocks(truth: pd.DataFrame, most: int) -> pd.Series:
    """Assign each frame to a block.

    Each block has both classes and whole source videos, so there may be fewer than `most` blocks.
    """
    classes = truth.groupby("group")["label"].agg(["min", "max"]).sum(axis=1)  # 0 real, 1 both, 2 fake
    real, both, fake = (sorted(classes.index[classes == kind], key=digest) for kind in range(3))
    count = max(min(most, len(both) + min(len(real), len(fake))), 1)
    block_of = {group: n % count for kind in (real, fake) for n, group in enumerate(both + kind)}
    return truth["group"].map(block_of)


def map_by_block(truth: pd.DataFrame, detections: pd.DataFrame, most: int) -> np.ndarray:
    """Return each block's mAP@0.5:0.95."""
    blocks = truth.groupby(deal_blocks(truth, most))
    return np.array([mean_average_precision(frames, detections).at_50_to_95 for _, frames in blocks])


def compare_blocks(ours: np.ndarray, theirs: np.ndarray) -> dict[str, float]:
    """Run two-sided tests on two detectors' per-block values. If nothing differs, p is 1."""
    return {
        "p_mann_whitney": stats.mannwhitneyu(ours, theirs).pvalue if np.ptp([ours, theirs]) else 1.0,
        "p_kruskal_wallis": kruskal_wallis([ours, theirs]),
        "p_wilcoxon": stats.wilcoxon(ours, theirs).pvalue if (ours != theirs).any() else 1.0,
        "median_gain": float(np.median(ours - theirs)),
    }


def kruskal_wallis(samples: list[np.ndarray]) -> float:
    return stats.kruskal(*samples).pvalue if np.ptp(samples) else 1.0


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted[order.argsort()].tolist()
