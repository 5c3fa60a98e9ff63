import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from fakeline.pipeline.sampling.draw import INDEX_COLUMNS, draw_sample, missing_class
from fakeline.pipeline.sampling.rule import SamplingRule


def index_of(real, fake):
    """Videos of these lengths in every split, in two variants, with a second face beside the subject."""
    rows = [
        {"variant": variant, "id": f"{split}/{label}/{n}", "split": split, "label": label, "frame": frame}
        | {"track": track, "subject": track == 0, "trainable": split == "train" and track == 0}
        | {"group": f"{split}/{n}", "method": "ab"[n % 2] * label}
        for variant in ("hq", "lq")
        for split in ("train", "val", "test")
        for label, lengths in enumerate((real, fake))
        for n, length in enumerate(lengths)
        for frame in range(length)
        for track in (0, 1)
    ]
    return pd.DataFrame(rows).reindex(columns=INDEX_COLUMNS, fill_value=0)


def draw(index, split="train", **rule):
    return draw_sample(index, index.drop_duplicates("id"), SamplingRule(split=split, **rule))


lengths = st.lists(st.integers(1, 12), min_size=1, max_size=5)
seeds = st.integers(0, 2**32 - 1)


@given(lengths, lengths, st.integers(1, 10), seeds, st.sampled_from(["train", "val", "test"]))
def test_samples_are_capped_and_independent_of_order(real, fake, cap, seed, split):
    index, rule = index_of(real, fake), {"seed": seed, "frames_per_video": cap, "variant": "lq"}
    sample = draw(index, split, **rule)
    assert sample.equals(draw(index.sample(frac=1, random_state=1), split, **rule))
    assert set(sample["id"].str.split("/").str[0] + sample["variant"]) == {f"{split}lq"}
    assert set(sample["track"]) == ({0, 1} if split == "test" else {0})
    assert sample.groupby("id")["frame"].nunique().tolist() == [min(cap, n) for n in (*real, *fake)]


@given(lengths, lengths, seeds)
def test_repeating_balances_the_classes_evenly(real, fake, seed):
    sample = draw(index_of(real, fake), seed=seed, balance="repeat")
    assert sample["label"].mean() == 0.5
    repeats = sample.groupby(["label", "id", "frame"]).size().groupby("label")
    assert (repeats.max() - repeats.min()).max() <= 1
    assert repeats.max().min() == 1


@given(lengths, lengths, st.integers(1, 30), st.integers(1, 30), seeds, st.booleans())
def test_a_limit_counts_frames_and_spreads_them_over_the_videos(real, fake, most_real, most_fake, seed, trim):
    rule = {"seed": seed, "most": (most_real, most_fake), "balance": "trim" if trim else "no"}
    sample = draw(index_of(real, fake), "test", **rule)
    expected = [min(sum(real), most_real), min(sum(fake), most_fake)]
    expected = [min(expected)] * 2 if trim else expected
    assert sample.groupby("label").size().tolist() == [2 * count for count in expected]  # two faces a frame
    assert sample.groupby("label")["id"].nunique().tolist() == [*map(min, expected, (len(real), len(fake)))]


def test_ffpps_real_frames_are_repeated_four_times():
    sample = draw(index_of([30] * 2, [30] * 8), frames_per_video=27, balance="repeat")
    repeats = sample.groupby(["label", "id", "frame"]).size()
    assert (set(repeats[0]), set(repeats[1])) == ({4}, {1})


def test_every_fifth_frame_whatever_the_stride_was():
    index = index_of([21], [])
    assert draw(index, every=5)["frame"].tolist() == [0, 5, 10, 15, 20]
    assert draw(index[index["frame"] % 3 == 0], every=5)["frame"].tolist() == [0, 6, 12, 15]
    assert draw(index[index["frame"] % 10 == 0], every=5)["frame"].tolist() == [0, 10, 20]


def test_one_method_keeps_all_real_videos():
    assert draw(index_of([1] * 2, [1] * 4), method="b")["id"].str[-3:].tolist() == [
        "0/0",
        "0/1",
        "1/1",
        "1/3",
    ]


def test_the_original_of_a_test_fake_stays_out_of_the_pool():
    index = index_of([1] * 2, [1] * 2).replace({"group": {"test/1": "train/1"}})
    assert draw(index, apart_from_test=True)["id"].tolist() == ["train/0/0", "train/1/0"]


def test_a_seed_draws_its_own_frames_whatever_other_videos_there_are():
    def frames(fakes, seed):
        sample = draw(index_of([100], [100] * fakes), seed=seed, frames_per_video=10)
        return set(sample.query("id == 'train/1/0'")["frame"])

    assert frames(1, seed=0) == frames(3, seed=0) != frames(1, seed=1)


def test_one_class_cannot_be_trained_on():
    assert "train split has no fake video" in missing_class(draw(index_of([3], []), balance="trim"), "train")
    assert "no real video" in missing_class(
        draw(index_of([3], [3]), variant="other", most=(1, 1), every=5), "train"
    )
    assert not missing_class(draw(index_of([3], [3])), "train")
