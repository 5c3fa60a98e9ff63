"""Metrics of fake probabilities against labels (fake = 1), and their bootstrap. Undefined ones are NaN.

Every metric is a function of the two classes' counts by score. A bootstrap draw only reweights the groups'
counts, so a thousand draws cost one matrix product.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from .ranking import auc_of_counts
from .verdict import THRESHOLD

BINS = 1024  # score quantiles, for the bootstrap only; ties within a bin move an AUC by under 0.0005
DRAWS_AT_ONCE = 100
HANDFUL = 10


class Estimate(NamedTuple):
    value: float
    draws: np.ndarray  # of the bootstrap; empty where there is none

    def interval(self, lowest: float = 0, highest: float = 1) -> tuple[float, float] | None:
        """Return the 95% percentile interval of the draws that are not NaN, clipped to the given range."""
        if not len(draws := self.draws[~np.isnan(self.draws)]):
            return None
        low, high = np.quantile(draws, [0.025, 0.975]).clip(lowest, highest)
        return float(low), float(high)


def estimate(
    labels: ArrayLike, scores: ArrayLike, groups: ArrayLike, group_count: int, draws: int = 1000
) -> dict[str, Estimate]:
    """Compute every metric, with a bootstrap that resamples whole `groups` (numbers below `group_count`).

    Frames of one source are correlated, so resampling frames would make an interval much too narrow. Calls
    with the same `group_count` make the same draws, so their results are paired. With only one group there
    are no draws.
    """
    labels, scores, groups = np.asarray(labels, int), np.asarray(scores, float), np.asarray(groups, int)
    edges = np.union1d(scores, THRESHOLD)
    values = _metrics(_tally(labels, scores, edges, groups * 0, 1).toarray(), edges)
    drawn = dict.fromkeys(values, np.empty(0))
    if (present := len(np.unique(groups))) > 1:
        if len(edges) > BINS:
            edges = np.union1d(np.quantile(scores, np.linspace(0, 1, BINS + 1), method="higher"), THRESHOLD)
        by_group, weights = _tally(labels, scores, edges, groups, group_count), _weights(group_count, draws)
        parts = np.split(weights, range(DRAWS_AT_ONCE, draws, DRAWS_AT_ONCE))
        drawn = _metrics(np.concatenate([part @ by_group for part in parts]), edges)
        widening = _widening(present, draws)
        drawn = {name: values[name] + widening * (drawn[name] - values[name]) for name in values}
    return {name: Estimate(float(values[name][0]), drawn[name]) for name in values}


def _widening(groups: int, draws: int) -> np.ndarray:
    """Return the factor that widens each draw, since few groups understate their own spread.

    This is Student's correction: 1.03 for 70 groups, and 1.9 for 4. Below HANDFUL groups the draws may all
    fall to one side by chance, so every other one is mirrored.
    """
    factor = stdtrit(groups - 1, 0.975) / ndtri(0.975) * np.sqrt(groups / (groups - 1))
    return factor * np.resize([1, -1] if groups < HANDFUL else [1], draws)


def _tally(
    labels: np.ndarray, scores: np.ndarray, edges: np.ndarray, groups: np.ndarray, count: int
) -> csr_array:
    """Return a row per group: a histogram of its real scores over `edges`, then one of its fake scores."""
    columns = labels * len(edges) + np.searchsorted(edges, scores)
    return csr_array((np.ones(len(labels)), (groups, columns)), shape=(count, 2 * len(edges)))


@lru_cache(maxsize=8)
def _weights(groups: int, draws: int) -> np.ndarray:
    """Return how often each bootstrap draw picks each group, as draws × groups."""
    random = np.random.default_rng(0)
    times = (np.bincount(random.integers(groups, size=groups), minlength=groups) for _ in range(draws))
    return np.fromiter(times, (np.uint8, groups), draws)


def _metrics(counts: np.ndarray, edges: np.ndarray) -> dict[str, np.ndarray]:
    real, fake = np.split(counts, 2, axis=1)
    reals, fakes = real.sum(1), fake.sum(1)
    passed, missed = (part[:, edges <= THRESHOLD].sum(1) for part in (real, fake))
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "auc": auc_of_counts(real, fake),
            "eer": _equal_error_rate(real / reals[:, None], fake / fakes[:, None]),
            "balanced_accuracy": (passed / reals + 1 - missed / fakes) / 2,
            "accuracy": (passed + fakes - missed) / (reals + fakes),
            # With real as the positive class, as SpectraNet's paper has it.
            "precision": passed / np.maximum(passed + missed, 1),
            "recall": passed / reals,
            "f1": 2 * passed / (reals + passed + missed),
        }


def _equal_error_rate(real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """Return the EER of the linearly interpolated ROC curve. Each row of the inputs sums to one."""
    misses = fake.cumsum(1)
    excess = misses + real.cumsum(1) - 1
    crossing = np.arange(len(real)), (excess >= 0).argmax(1)
    return misses[crossing] - excess[crossing] * fake[crossing] / (fake[crossing] + real[crossing])
