import pandas as pd
import pytest

from fakeline.pipeline.preprocess.qualities import compressed, high_quality


def catalog(**labels):
    rows = [(quality, n, label) for quality, given in labels.items() for n, label in enumerate(given)]
    return pd.DataFrame(rows, columns=["quality", "id", "label"])


def summary(rows):
    return [
        (quality, None if pd.isna(crf) else crf)
        for quality, crf in zip(rows["quality"], rows["crf"], strict=True)
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"raw": [0, 1], "c23": [0, 1], "c40": [0, 1]}, [("c40", None)] * 2),
        ({"raw": [0, 1], "c23": [0, 1]}, [("raw", 40)] * 2),
        ({"raw": [0, 1], "c23": [0, 1, 1]}, [("c23", 40)] * 3),
        ({"raw": [1, 1, 1], "c23": [0, 1]}, [("c23", 40)] * 2),
        ({"c23": [0, 1] * 10, "c40": [0, 1]}, [("c23", 40)] * 20),
        ({"c23": [0, 1] * 10, "c40": [0, 1] * 9}, [("c40", None)] * 18),
        ({"c23": [0, 1], "c40": [0]}, [("c23", 40)] * 2),  # never official reals beside re-encoded fakes
    ],
)
def test_low_quality_comes_from_one_source(files, expected):
    assert summary(compressed(catalog(**files), 40)) == expected


def test_high_quality_is_c23_or_the_videos_as_they_are():
    assert summary(high_quality(catalog(raw=[0, 1]))) == [("raw", 23)] * 2
    assert summary(high_quality(catalog(**{"": [0, 1]}))) == [("", None)] * 2
    assert high_quality(catalog(c40=[0, 1])).empty
