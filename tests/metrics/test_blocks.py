import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakeline.pipeline.metrics.blocks import compare_blocks, deal_blocks, holm


@given(st.lists(st.sampled_from([(0,), (1,), (0, 1), (1, 1)]), max_size=40), st.integers(1, 12))
def test_blocks_hold_both_classes_and_whole_sources(sources, most):
    sources = [(0,), (1,), *sources]
    truth = pd.DataFrame([(f"g{n}", label) for n, labels in enumerate(sources) for label in labels])
    truth = truth.set_axis(["group", "label"], axis=1).assign(block=lambda rows: deal_blocks(rows, most))
    assert set(truth.groupby("block")["label"].nunique()) == {2}
    assert set(truth.groupby("group")["block"].nunique()) == {1}
    with_class = [sum(label in labels for labels in sources) for label in (0, 1)]
    assert truth["block"].nunique() == min(most, *with_class)


def test_holms_correction_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


def test_five_wins_in_five_blocks_and_no_difference_at_all():
    ours = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
    tests = compare_blocks(ours, ours - [0.01, 0.02, 0.03, 0.04, 0.05])
    assert (tests["p_wilcoxon"], tests["median_gain"]) == pytest.approx((2 / 2**5, 0.03))
    assert list(compare_blocks(np.zeros(4), np.zeros(4)).values()) == [1, 1, 1, 0]
