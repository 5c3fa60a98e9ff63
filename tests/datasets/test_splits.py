import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakeline.pipeline.datasets.splits import fill_splits

GROUPS = st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=5), min_size=1, max_size=12)
SHARES = {"val": 0.1, "test": 0.2}


def table(groups):
    rows = [(f"g{number}", label, "") for number, labels in enumerate(groups) for label in labels]
    return pd.DataFrame(rows, columns=["group", "label", "split"])


def draw(videos, seed=0):
    return fill_splits(videos, [videos.group], SHARES, seed)


@given(GROUPS, st.integers(0, 99))
def test_groups_stay_whole_whatever_the_order(groups, seed):
    videos = table(groups)
    splits = draw(videos, seed)
    assert splits.groupby(videos.group).nunique().max() == 1
    assert draw(videos.sample(frac=1, random_state=seed), seed).sort_index().equals(splits)


@given(GROUPS, st.integers(0, 99))
def test_as_many_splits_as_possible_get_both_classes(groups, seed):
    kinds = [set(labels) for labels in groups]
    possible = kinds.count({0, 1}) + min(kinds.count({0}), kinds.count({1}))
    videos = table(groups)
    classes = videos.label.groupby(draw(videos, seed)).nunique()
    assert all(classes[split] == 2 for split in ["train", "test", "val"][:possible])


@pytest.mark.parametrize("groups", [[[0, 1, 1]] * 200, [[0]] * 100 + [[1]] * 500])
def test_shares_are_met_in_each_class_and_the_seed_matters(groups):
    videos = table(groups)
    for _, splits in draw(videos).groupby(videos.label):
        assert splits.value_counts(normalize=True).to_dict() == pytest.approx(SHARES | {"train": 0.7})
    assert not draw(videos).equals(draw(videos, seed=1))


def test_a_giant_group_trains():
    videos = table([[0, 1] * 50, *[[0, 1]] * 5])
    assert {draw(videos, seed)[0] for seed in range(10)} == {"train"}
