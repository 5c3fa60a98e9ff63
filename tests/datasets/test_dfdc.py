import json

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.datasets.registry import check_root
from tests.datasets.trees import catalog, put, put_json


def put_part(root, folder, prefix, originals=4):
    metadata = {}
    for n in range(originals):
        metadata[f"{prefix}r{n}.mp4"] = {"label": "REAL", "split": "train"} | (
            {"original": None} if n else {}
        )
        metadata[f"{prefix}f{n}.mp4"] = {"label": "FAKE", "split": "train", "original": f"{prefix}r{n}.mp4"}
    return put_json(
        put(root, *(f"{folder}/{name}" for name in metadata)), f"{folder}/metadata.json", metadata
    )


def test_enough_parts_are_kept_whole(root, store):
    for n in range(6):
        put_part(root, f"dfdc_train_part_{n:02}/dfdc_train_part_{n}", f"p{n}")
    put_part(root, "a/train_sample_videos", "p0", originals=1)
    videos, notes = catalog("dfdc", root, store)
    assert len(videos) == 48 and not videos.path.str.contains("sample").any()
    assert videos.groupby(videos.id.str[:2]).split.nunique().max() == 1
    assert set(videos.split) == {"train", "val", "test"}
    assert "6 of the 50" in notes and "second copies (2)" in notes


def test_the_sample_is_split_by_original_and_says_what_is_missing(root, store):
    put(put_part(root, "train_sample_videos", ""), "test_videos/x.mp4")
    (root / "train_sample_videos/r0.mp4").unlink()
    videos, notes = catalog("dfdc", root, store)
    assert videos.loc["f1", ["label", "original", "group"]].tolist() == [1, "r1", "r1"]
    assert videos.groupby("group").split.nunique().max() == 1 and videos.split.nunique() == 3
    for text in ("same actors", "(1): train_sample_videos/r0", "download (1): f0", "test_videos/x.mp4"):
        assert text in notes


@pytest.mark.parametrize("files", [["labels.csv"], ["metadata.json"], ["labels.csv", "metadata.json"]])
@pytest.mark.parametrize("folder", ["", "test/"])
def test_one_means_fake_in_the_test_set(root, store, files, folder):
    metadata = {"a.mp4": {"is_fake": 0, "augmentations": {"augmenter": {}}}, "b.mp4": {"is_fake": 1}}
    contents = {"labels.csv": "filename,label\na.mp4,0\nb.mp4,1\n", "metadata.json": json.dumps(metadata)}
    for name in files:
        put(root, folder + name, content=contents[name].encode())
    videos, _ = catalog("dfdc", put(root, f"{folder}a.mp4", f"{folder}7/b.mp4"), store)
    assert videos.label.to_dict() == {"test/a": 0, "test/b": 1} and set(videos.split) == {"test"}


def test_official_sets_are_not_drawn_again(root, store):
    put_part(root, "dfdc_train_part_0", "")
    for folder in ("validation", "test"):
        put(put(root, f"{folder}/a.mp4"), f"{folder}/labels.csv", content=b"filename,label\na.mp4,1")
    videos, _ = catalog("dfdc", root, store)
    assert videos.split[videos.split != "train"].to_dict() == {"test/a": "test", "val/a": "val"}


def test_resaved_metadata_gives_the_same_catalog(root, store):
    clean, _ = catalog("dfdc", put_part(root, "part", ""), store)
    path = root / "part/metadata.json"
    path.write_text("\ufeff" + path.read_text().title().replace("Null", "null").replace(", ", ",\r\n"))
    assert catalog("dfdc", root, store)[0].equals(clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"r0.mp4": {"label": "RE', "not valid JSON"),
        (b"[]", "should have the form"),
        (b'{"r0.mp4": {"label": "maybe"}}', r"r0\.mp4: the label is 'maybe'"),
        (b'{"r0.mp4": {"label": "REAL"}, "r0.mp4": {"label": "FAKE"}}', "twice"),
        (b'{"r0.mp4": {"label": "REAL"}, "R0.mp4": {"label": "FAKE"}}', "both real and fake"),
    ],
)
def test_bad_metadata_stops_the_root_check(root, content, message):
    with pytest.raises(InputError, match=message):
        check_root("dfdc", put(put_part(root, "part", ""), "part/metadata.json", content=content))


def test_kaggles_test_videos_have_no_labels(root):
    with pytest.raises(InputError, match="test_videos comes without"):
        check_root("dfdc", put(root, "test_videos/a.mp4"))
