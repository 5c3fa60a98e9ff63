import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap
from sklearn import metrics

from fakeline.pipeline.metrics.classification import estimate
from fakeline.pipeline.metrics.ranking import auc
from tests.support import reference_eer


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([0, 0.2, 0.5, 0.7, 1]) | st.floats(0, 1))))
def test_the_metrics_are_scikit_learns(pairs):
    labels, scores = np.array([(0, 0.2), (1, 0.2), *pairs]).T
    said = scores > 0.5
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        labels, said, pos_label=0, average="binary"
    )
    found = {name: value for name, (value, _) in estimate(labels, scores, labels * 0, 1).items()}
    assert found == pytest.approx(
        {
            "auc": metrics.roc_auc_score(labels, scores),
            "eer": reference_eer(labels, scores),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, said),
            "accuracy": metrics.accuracy_score(labels, said),
        }
        | {"precision": precision, "recall": recall, "f1": f1}
    )
    assert auc(labels, scores) == pytest.approx(found["auc"])


def test_undefined_metrics_are_nan_and_one_group_gives_no_interval():
    assert np.isnan([auc([1, 1], [0.1, 0.2]), auc([], []), auc([0, 0, 1], [np.nan, 0, 1])]).all()
    assert estimate([0, 1], [0, 1], [2, 2], 5)["auc"].interval() is None


@pytest.mark.parametrize("name", ["auc", "eer"])
def test_near_copies_within_a_group_do_not_narrow_the_interval(name):
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    scores = random.normal(0.45 + 0.1 * labels, 0.1)
    metric = {"auc": auc, "eer": reference_eer}[name]
    expected = bootstrap((labels, scores), metric, paired=True, method="percentile", n_resamples=500, rng=0)
    copies = np.tile(scores, 40) + random.normal(0, 1e-6, 2400)  # more scores than the draws have bins
    found = estimate(np.tile(labels, 40), copies, np.tile(np.arange(60), 40), 60)[name]
    assert found.interval() == pytest.approx(tuple(expected.confidence_interval), abs=0.025)


def test_intervals_from_five_sources_still_cover_the_truth():
    random, labels, groups = np.random.default_rng(0), np.arange(100) % 2, np.arange(100) // 20

    def covers():
        scores = random.normal(0, 1, 100) + labels * random.normal(0, 1, 5)[groups]
        low, high = estimate(labels, scores, groups, 5, draws=200)["auc"].interval()
        return low <= 0.5 <= high

    assert np.mean([covers() for _ in range(200)]) >= 0.9


def test_draws_are_paired_between_calls():
    random, labels, groups = np.random.default_rng(0), np.arange(60) % 2, np.arange(60) // 2
    scores = random.random(60)
    first, second = (estimate(labels, values, groups, 30)["auc"].draws for values in (scores, scores**2))
    assert first == pytest.approx(second)
    assert first.std() > 0.03


def test_two_sources_give_an_interval_on_both_sides():
    found = estimate([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4], [0, 0, 1, 1], 2)["auc"]  # each alone is perfect
    assert (found.value, found.interval()) == (0.75, (0, 1))
