"""DeepfakeBench's and DF40's face crops."""

import json
import shutil

import pytest
from PIL import Image

from fakeline import InputError
from tests.datasets import miniatures as mini
from tests.datasets.trees import LAYOUTS, METHODS, catalog_of, labels_in_test, put, put_json

CELEBDF_TEST = {f"Celeb-real/id{n}_0000": 0 for n in (0, 2)} | {
    f"Celeb-synthesis/id{n}_id1_0000": 1 for n in (0, 2)
}
ORIGINALS = {"original/020": 0, "original/023": 0}
TEST_SETS = {
    "ffpp": ORIGINALS | {f"{method}/{name}": 1 for method in METHODS for name in ("020_023", "023_020")},
    "faceshifter": ORIGINALS | {"FaceShifter/020_023": 1, "FaceShifter/023_020": 1},
    "dfd": {"actors/01__kitchen_pan": 0, "DeepFakeDetection/01_02__kitchen_pan__yr5ovd4s": 1},
    "celebdf": CELEBDF_TEST,
    "celebdf_v1": CELEBDF_TEST,
    "dfdcp": {"original_videos/1003254_a_001": 0} | {f"method_{m}/1255229_1003254_a_001": 1 for m in "AB"},
    "dfdc": {"test/aaa": 0, "test/bbb": 1},
    "uadfv": {"real/0000": 0, "fake/0000_fake": 1},
}


def swap_json_for_the_datasets_own_files(root):
    shutil.rmtree(root / "dataset_json")
    mini.put_splits(root / "FaceForensics++")
    lines = "".join(f"{1 - label} {key}.mp4\n" for key, label in CELEBDF_TEST.items())
    for version in ("v1", "v2"):
        mini.put_text(root, f"Celeb-DF-{version}/List_of_testing_videos.txt", lines)
    put_json(root, "DFDCP/dataset.json", mini.dfdcp_labels())
    mini.put_text(root, "DFDC/test/labels.csv", "filename,label\naaa.mp4,0\nbbb.mp4,1\n")


@pytest.mark.parametrize("with_json", [True, False])
@pytest.mark.parametrize("name", TEST_SETS)
def test_each_dataset_is_found_by_its_name_and_has_its_test_set_and_no_leak(listed, root, name, with_json):
    mini.deepfakebench(root, put)
    if not with_json:
        swap_json_for_the_datasets_own_files(root)
    source = listed(name, root)
    videos, notes = catalog_of(source)
    assert source.dataset.cropped and set(videos.kind) == {"sequence"}
    assert labels_in_test(videos) == TEST_SETS[name]
    assert videos.id.is_unique and set(videos.groupby("group").split.nunique()) == {1}
    assert "DeepfakeBench's crops" in notes and "partial" in notes


def test_one_datasets_folder_needs_no_subset_and_the_whole_release_does(listed, root):
    mini.deepfakebench(root, put)
    for folder, name in {"Celeb-DF-v1": "celebdf_v1", "FaceForensics++": "ffpp", "DFDC": "dfdc"}.items():
        assert labels_in_test(catalog_of(listed(f"my_{name}", root / folder))[0]) == TEST_SETS[name]
    with pytest.raises(InputError, match=r"crops of ffpp, celebdf, .*subset: ffpp"):
        listed("mine", root).check()
    assert labels_in_test(catalog_of(listed("mine", root, subset="uadfv"))[0]) == TEST_SETS["uadfv"]
    with pytest.raises(InputError, match="Did you mean dfdcp"):
        listed("mine", root, subset="dfdcpp").check()
    assert listed("ffpp", root).title == "FaceForensics++"


def test_val_is_drawn_from_the_training_videos_and_not_copied_from_test(listed, root):
    videos, _ = catalog_of(listed("celebdf", mini.bench_celebdf(root, put)))
    assert videos.split.value_counts().to_dict() == {"test": 4, "train": 2, "val": 2}


def test_without_any_list_a_drawn_test_set_is_announced_and_unlabelled_crops_are_refused(listed, root):
    shutil.rmtree(mini.deepfakebench(root, put) / "dataset_json")
    assert "the test set is drawn" in catalog_of(listed("celebdf", root))[1]
    with pytest.raises(InputError, match="have no labels"):
        listed("dfdc", root).catalog()
    with pytest.raises(InputError, match="split files are not in its download"):
        listed("ffpp", root).catalog()


def test_json_files_elsewhere_are_named_and_missing_test_videos_are_noted(listed, root, tmp_path):
    (mini.bench_celebdf(root, put) / "dataset_json").rename(tmp_path / "lists")
    shutil.rmtree(root / "Celeb-DF-v2/Celeb-real/frames/id2_0000")
    videos, notes = catalog_of(listed("celebdf", root, json=str(tmp_path / "lists")))
    assert len(labels_in_test(videos)) == 3 and "not in the download (1): Celeb-real/id2_0000" in notes


def test_a_json_file_that_leaks_ffpp_or_contradicts_the_folders_is_refused(listed, root):
    file = mini.deepfakebench(root, put) / "dataset_json/FaceForensics++.json"
    content = json.loads(file.read_text())
    reals = content["FaceForensics++"]["FF-real"]
    reals["train"]["c23"] |= reals["test"]["c23"]
    file.write_text(json.dumps(content))
    with pytest.raises(InputError, match="020_023 is in two splits"):
        listed("ffpp", root).catalog()
    file = root / "dataset_json/UADFV.json"
    file.write_text(file.read_text().replace("UADFV_Real", "UADFV_Fake2"))
    with pytest.raises(InputError, match="labelled fake, but its folder holds real"):
        listed("uadfv", root).catalog()


def test_each_quality_of_a_video_has_its_own_hash(listed, root):
    mini.crops(
        mini.bench_ffpp(root, put), put, "FaceForensics++/original_sequences/youtube/c40/frames/000", ""
    )
    both = catalog_of(listed("ffpp", root))[0].loc["original/000"]
    assert both.quality.tolist() == ["c23", "c40"] and both.hash.is_unique


def test_videos_are_preferred_to_the_frames_beside_them_and_whole_frames_are_no_crops(listed, root):
    folder = mini.bench_celebdf(root, put) / "Celeb-DF-v2"
    Image.new("RGB", (64, 48)).save(folder / "Celeb-real/frames/id0_0000/000.png")
    with pytest.raises(InputError, match="whole frames of 64 x 48"):
        listed("celebdf", folder).check()
    LAYOUTS["celebdf"](folder)
    assert listed("celebdf", folder).layout == listed("mine", folder).layout == "celebdf"


def test_crops_stay_crops_once_their_folder_is_gone(listed, root):
    source = listed("celebdf", mini.bench_celebdf(root, put))
    source.save(source.catalog())
    shutil.rmtree(root)
    listed("celebdf", root).accept_missing()
    assert listed("celebdf", root).dataset.cropped
    assert labels_in_test(catalog_of(listed("celebdf", root))[0]) == CELEBDF_TEST


DF40_TEST = {
    "ff": {"ff/020": 0, "ff/023": 0, "simswap/ff/020_023": 1, "simswap/ff/023_020": 1},
    "cdf": {f"cdf/celeb-real/id{n}_0000": 0 for n in (0, 1)}
    | {"simswap/cdf/id0_id1_0000": 1, "dit/cdf/celeb-real/id1_0000": 1},
    "other": {f"stargan/{word}/{n}": label for label, word in enumerate(("real", "fake")) for n in (1, 2)},
}


@pytest.mark.parametrize("with_json", [True, False])
@pytest.mark.parametrize("domain", DF40_TEST)
def test_each_of_df40s_domains_is_tested_against_its_own_real_videos(listed, root, domain, with_json):
    mini.df40(root, put)
    if not with_json:
        shutil.rmtree(root / "dataset_json")
        mini.put_splits(root / "FaceForensics++")
        lines = "1 Celeb-real/id0_0000.mp4\n1 Celeb-real/id1_0000.mp4\n0 Celeb-synthesis/id2_id1_0000.mp4"
        mini.put_text(root, "Celeb-DF-v2/List_of_testing_videos.txt", lines)
    videos, notes = catalog_of(listed("df40", root, domain=domain))
    assert labels_in_test(videos) == videos.label.to_dict() == DF40_TEST[domain]
    assert "3 of 40 methods" in notes and "not in the download" not in notes
    assert ("for want of a JSON file" in notes) == (domain == "other" or not with_json)


def test_df40s_json_decides_membership(listed, root):
    folder = mini.df40(root, put) / "simswap/cdf/frames"
    (folder / "id0_id1_0000").rename(folder / "id1_id0_0000")
    videos, notes = catalog_of(listed("df40", root))
    assert set(videos.method) == {"", "simswap", "dit", "stargan"}
    assert videos.group["dit/cdf/celeb-real/id1_0000"] == videos.group["cdf/celeb-real/id1_0000"]
    assert "not in the download (1): simswap/cdf/id0_id1_0000" in notes
    assert "not in the JSON files (1): simswap/cdf/id1_id0_0000" in notes and "pooled" in notes


def test_df40_trains_only_on_pairs_outside_ffpps_test_split(listed, root):
    shutil.rmtree(mini.df40(root, put) / "dataset_json")
    mini.put_splits(root / "FaceForensics++")
    for folder in ("DF40_train/simswap/frames/000_003", "DF40_train/DiT/020", "simswap/ff/frames/003_000"):
        mini.crops(root, put, folder, "")
    videos, notes = catalog_of(listed("df40", root, domain="ff"))
    assert labels_in_test(videos) == DF40_TEST["ff"]
    assert set(videos.id[videos.split == "train"]) == {"ff/000", "simswap/ff/000_003", "simswap/ff/003_000"}
    assert "share footage with test videos (1): dit/ff/020" in notes


def test_df40s_real_crops_may_lie_elsewhere_and_one_method_may_be_chosen(listed, root, tmp_path):
    (tmp_path / "far/away").mkdir(parents=True)
    (mini.df40(root, put) / "Celeb-DF-v2").rename(tmp_path / "far/away/Celeb-DF-v2")
    with pytest.raises(InputError, match=r"real crops of Celeb-DF-v2.*real: FOLDER"):
        listed("df40", root).catalog()
    videos, _ = catalog_of(listed("df40", root, methods="DiT", real=str(tmp_path / "far")))
    assert set(videos.method) == {"", "dit"} and len(videos) == 3 and (videos.bytes > 0).all()
    with pytest.raises(InputError, match="Did you mean simswap"):
        listed("df40", root, methods=["simswop"]).catalog()


def test_another_datasets_videos_in_ffpps_json_file_are_passed_over(listed, root):
    file = mini.deepfakebench(root, put) / "dataset_json/FaceForensics++.json"
    content = json.loads(file.read_text())
    content["FaceForensics++"] |= json.loads(file.with_stem("DeepFakeDetection").read_text())[
        "DeepFakeDetection"
    ]
    file.write_text(json.dumps(content))
    assert labels_in_test(catalog_of(listed("ffpp", root))[0]) == TEST_SETS["ffpp"]


def test_df40s_json_may_have_a_methods_videos_under_another_folder(listed, root):
    content = {}
    for word, folder in (("Real", "real/frames/0000"), ("Fake", "fake/frames/0000_fake")):
        entry = mini.crops(root / "deepfacelab", put, folder, f"deepfacelab_{word}", "/cluster/UADFV")
        content[entry["label"]] = mini.in_every_split({"0000": entry})
    put_json(root, "dataset_json/deepfacelab.json", {"deepfacelab": content})
    videos, notes = catalog_of(listed("df40", root))
    assert labels_in_test(videos) == {"deepfacelab/real/0000": 0, "deepfacelab/fake/0000_fake": 1}
    assert videos.group.nunique() == 1 and "JSON" not in notes
