"""The further datasets that come as videos."""

import json
import shutil

import pytest

from fakeline import InputError
from fakeline.pipeline.datasets.registry import FURTHER
from tests.datasets import miniatures as mini
from tests.datasets.trees import LAYOUTS, catalog, catalog_of, labels_in_test, put, put_json


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("layout", FURTHER)
def test_each_is_recognised_under_any_name_and_through_a_wrapping_folder(listed, root, layout):
    mini.MINIATURES[layout](root / layout.upper(), put)
    assert listed("mine", root).layout == listed("mine", root / layout.upper()).layout == layout


@pytest.mark.parametrize("layout", FURTHER)
def test_another_dataset_under_its_name_is_refused(listed, root, layout):
    LAYOUTS["wilddeepfake"](root)
    with pytest.raises(InputError, match=r"looks like datasets\.wilddeepfake\. Expected"):
        listed(layout, root).check()


def test_one_folder_holds_ffpp_dfd_and_faceshifter(listed, root):
    mini.dfd(mini.faceshifter(root, put), put)
    with pytest.raises(InputError, match="fits dfd and faceshifter"):
        listed("mine", root).check()
    mini.faceshifter(root, put, "Deepfakes")
    assert listed("mine", root).layout == "ffpp"
    found = {name: catalog_of(listed(name, root))[0] for name in ("ffpp", "dfd", "faceshifter")}
    assert {name: set(videos.id.str.split("/").str[0]) for name, videos in found.items()} == {
        "ffpp": {"original", "Deepfakes"},
        "dfd": {"actors", "DeepFakeDetection"},
        "faceshifter": {"original", "FaceShifter"},
    }


def test_dfd_is_all_test_and_a_fake_goes_with_its_targets_scene(root, store):
    copy = "original_sequences/actors/c23/videos/01__kitchen_pan (1).mp4"
    videos, notes = catalog("dfd", put(mini.dfd(root, put), copy), store)
    fake = videos.loc["DeepFakeDetection/24_23__kitchen_pan__yr5ovd4s"]
    assert (fake.label, fake.original, fake.group) == (1, *["actors/24__kitchen_pan"] * 2)
    assert videos.group["actors/24__kitchen_pan"] == fake.group
    assert videos.split.tolist() == ["test"] * 4
    assert "partial: it has 2 of 363 in actors" in notes and copy in notes


def test_faceshifter_has_the_official_splits_that_are_set_for_ffpp(listed, root, shared):
    for name in ("953", "974", "071"):  # by the authors' files, a test pair and a training video
        put(root, f"original_sequences/youtube/c23/videos/{name}.mp4")
    put(
        root, *(f"manipulated_sequences/FaceShifter/c23/videos/{name}.mp4" for name in ("953_974", "071_054"))
    )
    videos, notes = catalog_of(
        listed("faceshifter", root, splits={"ffpp": str(shared / "formats/ffpp-splits")})
    )
    assert labels_in_test(videos) == {"original/953": 0, "original/974": 0, "FaceShifter/953_974": 1}
    assert videos.split["FaceShifter/071_054"] == "train"
    assert "997 of 1,000 original, 998 of 1,000 FaceShifter videos" in notes


def test_dfdcp_keeps_its_test_set_and_draws_val_by_person(root, store):
    mini.dfdcp(root, put)
    (root / "method_B/1003254/1003254_A/1255229_1003254_A_001.mp4").rename(root / "method_B/other.mp4")
    videos, notes = catalog("dfdcp", root, store)
    assert labels_in_test(videos) == {"original_videos/1003254_a_001": 0, "method_A/1255229_1003254_a_001": 1}
    assert sorted(videos.groupby("group").split.agg(lambda each: "+".join(set(each)))) == [
        "test",
        "train",
        "val",
    ]
    assert set(videos.method) == {"", "method_A", "method_B"}
    assert (
        "not in the download (1): method_B/1255229_1003254_a_001" in notes and "method_B/other.mp4" in notes
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "fake"}, "real videos belong in"),
        ({"label": 1}, "real or fake"),
        ({"set": ""}, "train or test"),
    ],
)
def test_dfdcp_refuses_doubtful_labels(listed, root, change, message):
    labels = json.loads((mini.dfdcp(root, put) / "dataset.json").read_text())
    labels["original_videos/1003254/1003254_A_001.mp4"] |= change
    with pytest.raises(InputError, match=f"1003254_A_001.mp4: .*{message}"):
        listed("dfdcp", put_json(root, "dataset.json", labels)).check()


def test_deeperforensics_takes_its_real_videos_from_ffpp(listed, root):
    folder, ffpp = mini.deeperforensics(root / "deeper", put), mini.originals(root / "ff", put)
    with pytest.raises(InputError, match=r"c23 originals.*Set datasets\.ffpp"):
        listed("deeperforensics", folder).check()
    put(ffpp, "original_sequences/youtube/c40/videos/000.mp4")
    videos, notes = catalog_of(listed("deeperforensics", folder, others={"ffpp": ffpp}))
    assert labels_in_test(videos) == {
        "end_to_end/000_w101": 1, "end_to_end/013_m004": 1, "original/000": 0, "original/013": 0,
    }  # fmt: skip
    assert videos.path["original/000"] == "../ff/original_sequences/youtube/c23/videos/000.mp4"
    assert len(videos) == 8 and (videos.bytes > 0).all()
    assert "has seen many of the real test videos" in notes
    other = listed("level1", folder, originals="../ff", variant="end_to_end_level_1")
    assert set(catalog_of(other)[0].method) == {"", "end_to_end_level_1"}
    with pytest.raises(InputError, match="Did you mean end_to_end_level_1"):
        listed("level1", folder, originals="../ff", variant="end_to_end_level_7").check()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("000_W101.mp4\n020_M101.mp4", "line 2: video 020 is in another split"),
        ("000_W101.mp4\n01", "line 2"),
        ("", "no videos"),
    ],
)
def test_deeperforensics_refuses_doubtful_lists(listed, root, text, message):
    mini.put_text(mini.originals(mini.deeperforensics(root, put), put), "lists/splits/test.txt", text)
    with pytest.raises(InputError, match=message):
        listed("deeperforensics", root).check()


def test_ffiw_tests_on_val_and_its_masks_are_no_videos(root, store):
    videos, notes = catalog("ffiw", mini.ffiw(root, put), store)
    assert labels_in_test(videos) == {
        f"{folder}/val/val_0000000{n}": label
        for folder, label in (("source", 0), ("target", 1))
        for n in (0, 1)
    }
    assert videos["mask"]["target/train/train_00000001"] == "target_mask/train/train_00000001.mp4"
    assert sorted(videos.split[videos.id.str.contains("train")]) == ["train", "train", "val", "val"]
    assert "2 of 250 in source/val" in notes


def test_uadfv_is_all_test_but_own_data_that_resembles_it_is_not_taken_for_it(listed, root):
    videos, notes = catalog_of(listed("uadfv", mini.uadfv(root, put)))
    assert labels_in_test(videos) == {
        "real/0000": 0,
        "real/0001": 0,
        "fake/0000_fake": 1,
        "fake/0001_fake": 1,
    }
    assert videos.group.nunique() == 2 and "2 of 49 in real" in notes
    assert listed("mine", root).layout == "own"
    put(root, *(path for n in range(49) for path in (f"real/{n:04}.mp4", f"fake/{n:04}_fake.mp4")))
    assert (listed("mine", root).layout, listed("own", root).layout) == ("uadfv", "own")


@pytest.mark.parametrize(
    ("name", "options"), [("celebdf", {}), ("celebdfpp", {}), ("mine", {"layout": "celebdf"})]
)
def test_celebdfpp_tests_the_listed_methods_file_and_none_counts_as_a_copy(listed, root, name, options):
    source = listed(name, mini.celebdfpp(root, put), **options)
    videos, notes = catalog_of(source)
    assert videos.path[(videos.split == "test") & (videos.label == 1)].tolist() == [
        "Celeb-synthesis/FaceSwap/Celeb-DF-v2/id0_id9_0000.mp4",
        "Celeb-synthesis/TalkingFace/SadTalker/id0_0000_test_id03524_Lt7XKp-Emh0.mp4",
    ]
    assert len(videos) == 15 and "copies" not in notes
    assert set(videos.method[videos.group == "Celeb-real/id1_0000"]) == {
        "",
        "Celeb-DF-v2",
        "DaGAN",
        "SadTalker",
    }
    assert "This is Celeb-DF++" in notes and "3 of 22 methods" in notes
    assert source.title == ("mine" if options else "Celeb-DF++")


def test_a_listed_method_that_is_absent_is_not_replaced_by_another(root, store):
    shutil.rmtree(mini.celebdfpp(root, put) / "Celeb-synthesis/FaceSwap")
    videos, notes = catalog("celebdf", root, store)
    assert set(videos.method[videos.split == "test"]) == {"", "SadTalker"}
    assert "not in the download (1): Celeb-synthesis/FaceSwap/Celeb-DF-v2/id0_id9_0000" in notes


def test_v2s_list_in_celebdfpp_means_v2s_own_fakes(root, store):
    mini.put_text(
        mini.celebdfpp(root, put), "List_of_testing_videos.txt", mini.CELEBDF_LIST.replace("id1", "id9")
    )
    videos, notes = catalog("celebdf", root, store)
    assert set(videos.method[videos.split == "test"]) == {"", "Celeb-DF-v2"}
    assert "not Celeb-DF++'s" in notes


def test_methods_folders_without_their_scenario_are_told_apart_by_the_list_or_refused(root, store):
    put(
        root,
        "Celeb-real/id0_0000.mp4",
        *(f"Celeb-synthesis/{each}/id0_id1_0000.mp4" for each in ("LIA", "SimSwap")),
    )
    mini.put_text(root, "List_of_testing_videos.txt", mini.CELEBDF_LIST)
    with pytest.raises(InputError, match="does not say which"):
        catalog("celebdf", root, store)
    edit(root / "List_of_testing_videos.txt", "synthesis/", "synthesis/SimSwap/")
    videos, _ = catalog("celebdf", root, store)
    assert set(videos.method[videos.split == "test"]) == {"", "SimSwap"}


def test_fakeavceleb_is_labelled_by_its_pictures_and_split_by_person(listed, root):
    videos, notes = catalog_of(listed("fakeavceleb", mini.fakeavceleb(root, put)))
    person = videos[videos.group == "id00076"]
    assert dict(
        zip(person.id.str.split("/").str[0], zip(person.label, person.method, strict=True), strict=True)
    ) == {
        "RealVideo-RealAudio": (0, ""),
        "RealVideo-FakeAudio": (0, ""),
        "FakeVideo-RealAudio": (1, "faceswap"),
        "FakeVideo-FakeAudio": (1, "wav2lip"),
    }
    assert sorted(videos.groupby("group").split.agg(lambda each: "+".join(set(each)))) == [
        "test",
        "train",
        "val",
    ]
    assert "3 of 500 in RealVideo-RealAudio" in notes
    (root / "meta_data.csv").unlink()
    videos, notes = catalog_of(listed("fakeavceleb", root, all_test=True))
    assert videos.split.tolist() == ["test"] * 12 and "no meta_data.csv gives (6)" in notes


def test_deepfakeeval_is_labelled_by_the_video_column(root, store):
    table = mini.deepfakeeval(root, put) / "video-metadata-publish.csv"
    edit(table, "04,Fake", "04,Unknown")
    (root / "video-data/aB-2.mp4").rename(root / "video-data/new.mp4")
    videos, notes = catalog("deepfakeeval", root, store)
    assert labels_in_test(videos) == {"ab-0": 0, "ab-1": 1}
    assert (
        "Unknown (1): ab-3" in notes and "download (1): ab-2" in notes and "(1): video-data/new.mp4" in notes
    )
    edit(table, "02,Fake", "02,1")
    with pytest.raises(InputError, match="line 3: the label is '1'"):
        catalog("deepfakeeval", root, store)


@pytest.mark.parametrize(
    ("layout", "file"),
    [
        ("dfdcp", "dataset.json"),
        ("deepfakeeval", "video-metadata-publish.csv"),
        ("deeperforensics", "lists/splits/test.txt"),
    ],
)
def test_no_test_set_is_invented(listed, root, layout, file):
    (mini.MINIATURES[layout](root, put) / file).unlink()
    with pytest.raises(InputError, match=file.rpartition("/")[2]):
        listed(layout, root).check()
