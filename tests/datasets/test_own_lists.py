"""Label files as other datasets and people write them."""

import re
import shutil

import pytest
import yaml

from fakeline.pipeline.core.errors import InputError
from tests.datasets.test_own_folders import source
from tests.datasets.trees import catalog, put


def put_list(root, text, name="list.csv", start=""):
    """Write a list, and under `start` the files that it names."""
    put(
        root,
        *(start + path for path in re.findall(r"(?<![\w/.-])[\w/.-]+\.(?:mp4|jpg)", text) if path[0] != "/"),
    )
    return put(root, name, content=text.encode()) / name


def labels(file, **options):
    return source(file, **options).catalog().videos.set_index("id").label.to_dict()


@pytest.mark.parametrize("inverted", [("1", "0"), ("fake", "real")])
@pytest.mark.parametrize(
    ("real", "fake"),
    [
        ("Celeb-real/a", "Celeb-synthesis/b"),
        ("YouTube-real/a", "clips/b"),
        ("original/a", "clips/b"),
        ("clips/a", "NeuralTextures/b"),
        ("ff/original_sequences/actors/c23/videos/a", "clips/b"),
        ("clips/a", "manipulated_videos/end_to_end/b"),
        ("original_videos/1/a", "method_A/1/b"),
        ("source/val/a", "target/val/b"),
        ("RealVideo-FakeAudio/men/a", "FakeVideo-RealAudio/men/b"),
        ("wild/real_test/1/a", "wild/fake_test/1/b"),
        ("training_real/a", "training_fake/b"),
        ("0000", "0000_fake"),
        ("id0_0000", "id0_id1_0000"),
    ],
)
def test_labels_that_contradict_a_known_datasets_paths_never_pass(root, real, fake, inverted):
    file = put_list(root, f"label,path\n{inverted[0]},{real}.mp4\n{inverted[1]},{fake}.mp4\n")
    with pytest.raises(InputError, match="contradict their paths") as refusal:
        labels(file)
    if inverted[0] == "1":
        assert "real_label: 1" in str(refusal.value)
        assert labels(file, real_label=1) == {f"{real}.mp4": 0, f"{fake}.mp4": 1}


def test_one_wrong_row_is_enough(root):
    file = put_list(root, "path,label\noriginal/a.mp4,real\nDeepfakes/b.mp4,fake\nDeepfakes/c.mp4,real\n")
    with pytest.raises(
        InputError, match=r"line 4: the label is real, but Deepfakes/c.mp4 is under Deepfakes/"
    ):
        labels(file)
    assert labels(file, trust_labels=True)["Deepfakes/c.mp4"] == 0


@pytest.mark.parametrize(
    "paths",
    [
        ("deepfakes/a", "deepfakes/b"),
        ("fake/clips/a", "fake/clips/b"),
        ("real_vs_fake/x/a", "real_vs_fake/y/b"),
        ("FaceSwap/real/a", "FaceSwap/fake/b"),
        ("real/original/a", "fake/original/b"),
        ("youtube/a", "youtube/b", "tiktok/c"),
        ("source/a", "result/b", "target/c"),
        ("RealVideo-FakeAudio/00109_fake", "real_madrid"),
    ],
)
def test_names_that_say_nothing_plainly_are_no_contradiction(root, paths):
    expected = {f"{path}.mp4": n % 2 for n, path in enumerate(paths)}
    assert (
        labels(put_list(root, "path,label\n" + "".join(f"{p},{n}\n" for p, n in expected.items())))
        == expected
    )


@pytest.mark.parametrize("written", ["r{}.mp4", "R{}", "clips/r{}.mp4", "D:\\dfdc\\clips\\r{}.mp4"])
@pytest.mark.parametrize("groups", [False, True])
def test_each_fake_is_in_the_split_of_its_given_original(root, store, written, groups):
    rows = [(f"clips/r{n}.mp4,REAL,", f"clips/f{n}.mp4,FAKE,{written.format(n)}") for n in range(20)]
    text = "".join(f"{row},{f'g{n}{row[6]}' * groups}\n" for n, pair in enumerate(rows) for row in pair)
    put(root, *(row.partition(",")[0] for pair in rows for row in pair))
    put(root, "list.csv", content=f"filename,label,original,group\n{text}".encode())
    videos, notes = catalog("own", root / "list.csv", store)
    assert all(videos.split[f"clips/f{n}.mp4"] == videos.split[f"clips/r{n}.mp4"] for n in range(20))
    assert videos.split.value_counts().to_dict() == {"train": 24, "val": 8, "test": 8} and "leak" not in notes


def test_fakes_of_an_absent_original_share_a_group_and_blanks_do_not(root, store):
    text = (
        "path,label,original\na.mp4,fake,gone\nb.mp4,fake,gone\nc.mp4,fake,NaN\nd.mp4,fake,NaN\ne.mp4,real,\n"
    )
    videos, _ = catalog("own", put_list(root, text), store)
    assert videos.group.tolist() == ["a.mp4", "a.mp4", "c.mp4", "d.mp4", "e.mp4"]


def test_an_original_column_of_flags_groups_nothing(root, store):
    text = "path,label,original\na.mp4,fake,0\nb.mp4,fake,0\nc.mp4,real,1\n"
    assert catalog("own", put_list(root, text), store)[0].group.is_unique


def test_kaggles_faceforensics_list_has_paths_from_its_parent(root):
    text = ",File Path,Label,Frame Count\n0,original/1.mp4,REAL,9\n1,Deepfakes/1_2.mp4,FAKE,9\n"
    found = (own := source(put_list(root, text, "csv/FF++_Metadata.csv"))).catalog()
    assert found.videos[["path", "label"]].to_numpy().tolist() == [
        ["../Deepfakes/1_2.mp4", 1],
        ["../original/1.mp4", 0],
    ]
    assert (found.videos.bytes > 0).all()
    own.save(found)
    for folder in ("original", "Deepfakes"):
        shutil.rmtree(root / folder)
    source(own.root).accept_missing()
    assert source(own.root).catalog().videos.equals(found.videos)


def test_the_140k_faces_list_has_words_beside_numbers_and_paths_from_a_subfolder(root):
    text = (
        ",original_path,id,label,label_str,path\n0,/kaggle/ffhq/31355.png,31355,1,real,train/real/31355.jpg\n"
        "1,/kaggle/fakes/AB12.jpg,AB12,0,fake,train/fake/AB12.jpg\n"
    )
    videos = source(put_list(root, text, "train.csv", "real_vs_fake/real-vs-fake/")).catalog().videos
    assert videos.label.tolist() == [1, 0] and (videos.bytes > 0).all()


@pytest.mark.parametrize(
    ("headings", "real", "fake"),
    [
        ("label,label_str", "1,real", "0,fake"),
        ("label,label_str", "1,real.", "0,fake"),
        ("class,label", "Real,1", "Fake,0"),
        ("label,label_name", "0,real", "1,fake"),
        ("label,audio", "0,fake", "1,fake"),
        ("is_real", "1", "0"),
        ("is_fake", "False", "TRUE"),
        ("Video Ground Truth", "Real", "Fake"),
    ],
)
def test_the_headings_and_words_say_what_numbers_mean(root, headings, real, fake):
    assert labels(put_list(root, f"path,{headings}\na.mp4,{real}\nb.mp4,{fake}\n")) == {
        "a.mp4": 0,
        "b.mp4": 1,
    }


@pytest.mark.parametrize(
    "text",
    [
        "path,verdict,split\na.mp4,real,train\nb.mp4,fake,test\n",
        "path,label,verdict,split\na.mp4,1,real,train\nb.mp4,0,fake,test\n",
        "path,authentic,split\na.mp4,yes,train\nb.mp4,no,test\n",
        "path,label,Used for\na.mp4,real,train\nb.mp4,fake,test\n",
        "clip,label,Finetuning Set\na.mp4,real,train\nb.mp4,fake,test\n",
        "path,label,split\na.mp4,1,train\nb.mp4,0,test\nreal/c.mp4,1,val\n",
    ],
)
def test_the_setting_that_a_refusal_shows_makes_the_list_readable(root, text):
    with pytest.raises(InputError) as refusal:
        labels(file := put_list(root, text))
    options = yaml.safe_load(re.search(r"`(\{path: .*?\})`", str(refusal.value))[1])
    assert options.pop("path") == str(file) and not source(file, **options).forgery_methods()
    videos = source(file, **options).catalog().videos
    assert videos[["label", "split"]].head(2).to_numpy().tolist() == [[0, "train"], [1, "test"]]


def test_a_column_of_methods_serves_as_labels_once_the_real_one_is_named(root):
    file = put_list(root, "path,kind\na.mp4,camera\nb.mp4,swap\n")
    options = {"columns": {"label": "kind", "method": "kind"}, "real_label": "Camera"}
    assert labels(file, **options) == {"a.mp4": 0, "b.mp4": 1}
    assert source(file, **options).forgery_methods() == {"swap": 1}


def test_paths_that_could_start_from_two_folders_need_the_setting(root):
    put_list(root, text := "path,label\na.mp4,real\nb.mp4,fake\n", start="c23/")
    with pytest.raises(InputError, match=r"could start from c23, c40.*folder: c23"):
        labels(file := put_list(root, text, start="c40/"))
    assert source(file, folder="c40").catalog().videos.path.tolist() == ["c40/a.mp4", "c40/b.mp4"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"label": "lable"}}, "no column lable. Did you mean label"),
        ({"columns": {"labels": "label"}}, "no setting columns.labels"),
        ({"columns": "label"}, "must have the form"),
        ({"real_label": "genuine"}, "real_label is genuine, but the labels"),
        ({"trust_labels": "no"}, "Write true or false"),
    ],
)
def test_mistaken_options_are_named(root, options, message):
    with pytest.raises(InputError, match=message):
        labels(put_list(root, "path,label\na.mp4,0\nb.mp4,1\n"), **options)
