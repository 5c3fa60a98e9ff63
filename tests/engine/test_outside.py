import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.engine.runs.outside import read_scores

CLEAN = "dataset,video,frame,score\nffpp,original/000,5,0.25\n"


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "scores.csv").write_text(text)
        return read_scores(tmp_path / "scores.csv")

    return run


def test_ways_of_saving_give_the_same_scores(read):
    assert read(CLEAN).values.tolist() == [["ffpp", "hq", "original/000", 5, 0.25]]
    assert read(
        "My scores\n\nScore;Frame;ID;Dataset;Variant\n2.5e-1;5.0;original\\000;FFPP;HQ\n;;;;\n"
    ).equals(read(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.25", "3.1", "line 2: the score is '3.1'. Write the probability"),
        ("0.25", '"0,25"', "line 2: the score is '0,25'"),
        ("0.25", "nan", "the score is 'nan'"),
        (",5,", ",-1,", "the frame is '-1'"),
        ("ffpp", "ff", "the dataset is 'ff'"),
        ("frame", "time", "no header row"),
    ],
)
def test_mistakes_are_named(read, old, new, message):
    with pytest.raises(InputError, match=f"scores.csv.*{message}"):
        read(CLEAN.replace(old, new))
