"""Datasets under names of the user's choice, and those of plug-ins."""

import shutil

import pytest

from fakeline import InputError
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from tests.datasets.trees import LAYOUTS, put
from tests.plugins import inside, with_plugins
from tests.support import CHECKOUT


@pytest.fixture
def source(tmp_path, root):
    """Of the folder `root`, in a workspace that has the example plug-in `studio`."""

    def of(name, **entry):
        datasets = {name: {"path": root.name, **entry} if entry else root.name}
        return Workspace(Settings(datasets=datasets), tmp_path).sources[name]

    with inside(with_plugins(tmp_path)):
        shutil.copy(CHECKOUT / "docs/examples/studio.py", "plugins")
        yield of


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_dataset_under_another_name_is_recognised_by_its_folder(source, root, layout):
    LAYOUTS[layout](root)
    assert (source("second").layout, source("second").title) == (layout, "second")


def test_it_is_read_as_under_its_own_name(source, root):
    LAYOUTS["dfdc"](root)
    assert source("second").catalog().videos.equals(source("dfdc").catalog().videos)


def test_a_folder_that_fits_no_layout_or_two_needs_one_named(source, root):
    put(root, "a.mp4")
    with pytest.raises(InputError, match=r"holds a\.mp4\. Its layout cannot be told.*plugins/second\.py"):
        source("second").check()
    LAYOUTS["dfdc"](LAYOUTS["celebdf"](root))
    with pytest.raises(InputError, match=r"fits celebdf and dfdc\..*layout: celebdf"):
        source("second").check()
    assert source("second", layout="dfdc").catalog().videos["path"].tolist() == ["p/a.mp4"]
    with pytest.raises(InputError, match=r"no layout dfcd\..*dfdc"):
        source("second", layout="dfcd").check()


def test_its_layout_is_remembered_once_its_videos_are_gone(source, root):
    LAYOUTS["dfdc"](root)
    source("second").save(source("second").catalog())
    shutil.rmtree(root)
    source("second").accept_missing()
    assert source("second").layout == "dfdc"
    assert source("second").catalog().videos["path"].tolist() == ["p/a.mp4"]


@pytest.mark.parametrize(("name", "entry"), [("studio", {}), ("second", {"layout": "studio"})])
def test_a_plugins_videos_get_their_labels_and_splits_by_group(source, root, name, entry):
    put(root, *(f"{n}{kind}.mp4" for n in range(20) for kind in ("", "-forged")))
    videos = source(name, **entry).catalog().videos
    assert len(videos) == 40
    assert (videos["label"] == videos["path"].str.contains("forged")).all()
    assert set(videos["split"]) == {"train", "val", "test"}
    assert set(videos.groupby(videos["path"].str.extract(r"(\d+)")[0])["split"].nunique()) == {1}


def reading(result):
    return (
        "from fakeline import *\n"
        f"def read(root, store, label=REAL): return {result}\n"
        "DATASET = Dataset(title='Mine', read=read)"
    )


def test_options_reach_read_and_a_mistyped_one_is_named(source, root, tmp_path):
    put(root, "a.mp4")
    with_plugins(tmp_path, mine=reading("Listing([Video('a', 'a.mp4', label, 'a')])"))
    assert source("mine", label=1).catalog().videos["label"].tolist() == [1]
    with pytest.raises(InputError, match=r"mine has no setting lable\..*label"):
        source("mine", lable=1).catalog()


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("[Video('a', 'a.mp4', REAL, 'a')]", r"must return Listing\(videos\), not list"),
        ("Listing(['a.mp4'])", "a list of Video"),
        ("Listing(Video(x, 'a.mp4', REAL, x) for x in 'ab')", "a list of Video"),
        ("Listing([Video('a', 'a.mp4', REAL, 'a', method=None)])", 'Write "" where there is none'),
        ("Listing([Video('a', 'clips/a.mp4', REAL, 'a')])", "none of its files is there.*data/clips/a.mp4"),
        ("Listing([])", "no video can be used"),
        ("Listing([Video('a', root / 'a.mp4', REAL, 'a')])", "is not a string"),
        ("Listing([Video('a', 'a.mp4', REAL, '')])", "a.mp4 an id, path or group that is empty"),
        ("Listing([Video('a', 'a.mp4', 'fake', 'a')])", "a.mp4 the label 'fake'"),
        ("Listing([Video('a', 'a.mp4', True, 'a')])", "a.mp4 the label True"),
        ("Listing([Video('a', 'a.mp4', REAL, 'a', split='dev')])", "a.mp4 the split 'dev'"),
        ("Listing([Video('a', f'{x}.mp4', REAL, x) for x in 'ab'])", "b.mp4 the same id as another"),
    ],
)
def test_a_bad_listing_is_refused(source, root, tmp_path, result, message):
    put(root, "a.mp4", "b.mp4")
    with_plugins(tmp_path, mine=reading(result))
    with pytest.raises(InputError, match=f"datasets.mine.*{message}"):
        source("mine").catalog()
