"""Videos that were there and are gone."""

import shutil

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from tests.datasets.trees import put, put_json, put_tar

NAMES = [f"{label}/{label}{n}.mp4" for label in ("real", "fake") for n in range(6)]


@pytest.fixture
def source(tmp_path):
    def of(root="data", name="own", **settings):
        return Workspace(Settings(datasets={name: root}, **settings), tmp_path).sources[name]

    return of


def catalogued(source):
    """As the stage `catalog` does."""
    source.save(catalog := source.catalog())
    return catalog.videos


@pytest.fixture
def data(tmp_path, source):
    put(tmp_path / "data", *NAMES)
    catalogued(source())
    return tmp_path / "data"


def link_to_nowhere(file):
    file.unlink()
    file.symlink_to("/no/such/disk/clip.mp4")


@pytest.mark.parametrize(
    "lose", [lambda file: file.unlink(), link_to_nowhere, lambda file: file.write_text("")]
)
def test_lost_videos_stop_every_run_until_they_are_accepted(data, source, lose):
    for name in NAMES[::3]:
        lose(data / name)
    for _ in range(2):
        with pytest.raises(InputError, match=r"\(4\): fake/fake0.mp4.*fakeline accept-missing own"):
            catalogued(source())
    assert "(4)" in source().accept_missing()
    assert (catalogued(source())["bytes"] > 0).sum() == 8
    (data / NAMES[1]).unlink()
    with pytest.raises(InputError, match=r"\(1\): real/real1.mp4"):
        catalogued(source())


def test_a_renamed_relabelled_edited_or_added_video_is_not_lost(data, source):
    (data / NAMES[0]).rename(data / "real/other.mp4")
    (data / NAMES[1]).rename(data / "fake/real1.mp4")
    put(data, NAMES[2], "real/new.mp4", content=b"other footage")
    assert len(catalogued(source())) == 13


def test_a_row_taken_out_of_a_list_is_meant(data, source):
    for names in (NAMES, NAMES[1:]):
        (data / "list.csv").write_text("path,label\n" + "".join(f"{name},{name[:4]}\n" for name in names))
        assert len(catalogued(source("data/list.csv"))) == len(names)
    (data / NAMES[1]).unlink()
    with pytest.raises(InputError, match=r"\(1\): real/real1.mp4"):
        catalogued(source("data/list.csv"))


def test_a_move_that_loses_videos_stops_and_a_chosen_subset_does_not(data, source, tmp_path):
    for copy in ("subset", "moved"):
        shutil.copytree(data, tmp_path / copy, ignore=shutil.ignore_patterns("*5.mp4"))
    assert len(source("subset").catalog().videos) == 10
    shutil.rmtree(data)
    with pytest.raises(InputError, match=r"\(2\)"):
        catalogued(source("moved"))
    put(tmp_path / "unrelated", "real/a.mp4", "fake/b.mp4")
    assert len(catalogued(source("unrelated"))) == 2


def test_a_lost_mask_and_the_lost_end_of_an_archive_count(tmp_path, source):
    videos = [
        "original_sequences/youtube/c23/videos/000.mp4",
        "manipulated_sequences/Deepfakes/c23/videos/000_001.mp4",
    ]
    put(tmp_path / "ff", *videos, mask := "manipulated_sequences/Deepfakes/masks/videos/000_001.mp4")
    for split, pairs in (("train", [["000", "001"]]), ("val", []), ("test", [])):
        put_json(tmp_path, f"my splits/{split}.json", pairs)
    ffpp = source("ff", "ffpp", splits={"ffpp": "my splits"})
    assert set(catalogued(ffpp)["split"]) == {"train"}
    (tmp_path / "ff" / mask).unlink()
    with pytest.raises(InputError, match=mask):
        catalogued(ffpp)
    with pytest.raises(InputError, match=r"splits\.ffpp is .*typo, which is no folder"):
        source("ff", "ffpp", splits={"ffpp": "typo"}).check()

    frames = {f"1/real/{n}/0.png": b"frame %d" % n for n in range(3)}
    put_tar(tmp_path / "wild/real_test/1.tar.gz", frames)
    catalogued(source("wild", "wilddeepfake"))
    put_tar(tmp_path / "wild/real_test/1.tar.gz", dict(list(frames.items())[:2]))
    with pytest.raises(InputError, match=r"\(1\): real_test/1.tar.gz 1/real/2"):
        catalogued(source("wild", "wilddeepfake"))


def test_with_all_its_videos_given_up_a_dataset_keeps_its_catalog(data, source):
    before = source().catalog().videos
    shutil.rmtree(data)
    with pytest.raises(InputError, match=r"does not exist(.|\n)*accept-missing own"):
        catalogued(source())
    assert "from its shards" in source().accept_missing()
    assert catalogued(source()).equals(before)
    with pytest.raises(InputError, match="Other splits of own need its videos"):
        catalogued(source(splits={"seed": 1}))
    with pytest.raises(InputError, match="does not exist"):
        catalogued(source("dtaa"))
    put(data, *NAMES[1:])  # once some are back, all must be
    with pytest.raises(InputError, match=r"\(1\)"):
        catalogued(source())


def test_emptied_frame_folders_and_a_lost_label_file_count(tmp_path, source):
    put(tmp_path / "wild", *(f"real_test/1/real/{n}/0.png" for n in range(3)))
    for part in range(2):
        put(tmp_path / "dfdc", f"dfdc_train_part_{part}/{part}.mp4")
        put_json(
            tmp_path / "dfdc", f"dfdc_train_part_{part}/metadata.json", {f"{part}.mp4": {"label": "REAL"}}
        )
    for root, name, lost in (
        ("wild", "wilddeepfake", "real_test/1/real/2/0.png"),
        ("dfdc", "dfdc", "dfdc_train_part_1/metadata.json"),
    ):
        catalogued(source(root, name))
        (tmp_path / root / lost).unlink()
        with pytest.raises(InputError, match=r"cannot be used \(1\)"):
            catalogued(source(root, name))


def test_without_the_videos_a_row_may_leave_the_list_and_come_back(data, source, tmp_path):
    def listing(names):
        (tmp_path / "list.csv").write_text("path,label\n" + "".join(f"data/{n},{n[:4]}\n" for n in names))
        return catalogued(source("list.csv"))

    before = listing(NAMES)
    shutil.rmtree(data)
    source("list.csv").accept_missing()
    assert len(listing(NAMES[2:])) == 10
    assert listing(NAMES).equals(before)
