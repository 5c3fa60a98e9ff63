import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.datasets import ffpp_splits
from fakeline.pipeline.datasets.registry import check_root
from fakeline.pipeline.video.encode import write_like_ffpp
from tests.datasets.trees import METHODS, catalog, put, put_json

SPLITS = {"train": [["003", "000"]], "val": [["001", "870"]], "test": [["002", "006"]]}
PAIRS = [pair for pairs in SPLITS.values() for pair in pairs]
REALS = "original_sequences/youtube"


def put_splits(root, folder="splits"):
    for split, pairs in SPLITS.items():
        put_json(root, f"{folder}/{split}.json", pairs)
    return root


def put_videos(root, pairs=PAIRS, reals=f"{REALS}/c23/videos", fakes="manipulated_sequences/{}/c23/videos"):
    for a, b in [*pairs, *map(reversed, pairs)]:
        put(root, f"{reals}/{a}.mp4", *(f"{fakes.format(method)}/{a}_{b}.mp4" for method in METHODS))
    return root


def test_the_official_splits_give_the_published_counts(root, store, shared):
    shutil.copytree(shared / "formats/ffpp-splits", root / "splits")
    for path in list((root / "splits").iterdir()):
        assert hashlib.sha256(path.read_bytes()).hexdigest() == ffpp_splits.SHA256[path.stem]
        pairs = json.loads(path.read_text())
        put_videos(root, pairs)
        path.unlink()
        put_json(root, f"splits/{path.name}", pairs)  # reformatted, yet official
    videos, notes = catalog("ffpp", root, store)
    for method in ("", *METHODS):
        counts = videos[videos.method == method].split.value_counts().to_dict()
        assert counts == {"train": 720, "val": 140, "test": 140}
    assert videos.group.nunique() == 500
    assert "755/756" in notes and "partial" not in notes and "differ" not in notes


def test_a_pair_owns_its_videos_in_every_quality(root, store):
    put_videos(put_splits(root))
    put_videos(root, reals=f"{REALS}/c40/videos", fakes="manipulated_sequences/{}/c40/videos")
    mask = "manipulated_sequences/Face2Face/masks/videos/006_002.mp4"
    put(root, mask, "manipulated_sequences/FaceShifter/c23/videos/006_002.mp4")
    put(root, "original_sequences/actors/c23/videos/01__a.mp4", f"{REALS}/c23/frames/000/0.mp4")
    videos, notes = catalog("ffpp", root, store)
    assert len(videos) == 60
    assert videos.loc[
        "Face2Face/006_002", ["quality", "label", "original", "group", "split", "mask"]
    ].to_numpy().tolist() == [
        [quality, 1, "original/006", "002_006", "test", mask] for quality in ("c23", "c40")
    ]
    assert (videos["mask"] != "").sum() == 2
    assert "FaceShifter" in notes and "actors" in notes and "differ from the official" in notes


def test_the_flat_copy_has_the_same_ids(root, store):
    put_videos(put_splits(root / "official"))
    put_videos(
        put_splits(root / "kaggle", "."), PAIRS, "FaceForensics++_C23/original", "FaceForensics++_C23/{}"
    )
    official, flat = (catalog("ffpp", root / name, store)[0] for name in ("official", "kaggle"))
    assert official.drop(columns=["path", "hash", "bytes"]).equals(
        flat.drop(columns=["path", "hash", "bytes"])
    )


def test_a_partial_download_says_what_it_lacks(root, store):
    put_videos(put_splits(root), PAIRS[:2])
    shutil.rmtree(root / "manipulated_sequences/FaceSwap")
    put(root, "manipulated_sequences/Deepfakes/c23/videos/000_002.mp4")  # its donor is in test
    videos, notes = catalog("ffpp", root, store)
    assert set(videos.split) == {"train", "val"}
    assert "2 of 6 original" in notes and "6 of 6 FaceSwap" in notes and "test split is empty" in notes
    assert "000_002.mp4" in notes and "Deepfakes/000_002" not in videos.index


def test_misfiled_videos_never_pass_as_their_folders_quality(root, store):
    put_splits(root)
    files = {"c23/000": 23, "c23/003": 40, "c23/001": 40, "c40/001": 40, "c23/002": 30, "raw/006": 0}
    for number, (place, crf) in enumerate(files.items()):
        path = root / REALS / f"{place.replace('/', '/videos/')}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_like_ffpp(path, [np.full((16, 16, 3), 40 * number, np.uint8)], 25, crf)
    videos, notes = catalog("ffpp", root, store)
    assert videos.quality.to_dict() == {
        "original/000": "c23",
        "original/001": "c40",
        "original/003": "c40",
        "original/006": "raw",
    }
    assert "/c40/" in videos.path["original/001"]
    assert all(text in notes for text in ("003.mp4 is c40", "001.mp4 has crf 40", "002.mp4 has crf 30"))
    assert "No x264" not in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "lacks val.json"),
        (b"<html>", "not valid JSON"),
        (b'["001"]', "list of pairs"),
        (b'[["000", "003"]]', "000 is in two"),
    ],
)
def test_bad_split_files_stop_the_root_check(root, content, message):
    (put_videos(put_splits(root)) / "splits/val.json").unlink()
    if content:
        put(root, "splits/val.json", content=content)
    with pytest.raises(InputError, match=message):
        check_root("ffpp", root)


@pytest.fixture
def served(tmp_path, monkeypatch):
    folder = put_splits(tmp_path, "served") / "served"
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(ffpp_splits, "URL", f"http://127.0.0.1:{server.server_port}")
    hashes = {split: hashlib.sha256((folder / f"{split}.json").read_bytes()).hexdigest() for split in SPLITS}
    monkeypatch.setattr(ffpp_splits, "SHA256", hashes)
    yield folder
    server.shutdown()
    server.server_close()


def test_splits_are_downloaded_once_and_not_into_the_dataset(root, store, served):
    before = set(put_videos(root).rglob("*"))
    first, _ = catalog("ffpp", root, store)
    shutil.rmtree(served)
    assert first.equals(catalog("ffpp", root, store)[0])
    assert first.split["original/870"] == "val"
    assert set(root.rglob("*")) == before


@pytest.mark.parametrize("cause", ["wrong SHA-256", "404"])
def test_a_failed_download_says_which_files_to_put_where(root, store, served, cause):
    if cause == "404":
        (served / "val.json").unlink()
    else:
        put_json(served, "val.json", [["500", "501"]])
    with pytest.raises(InputError, match=cause) as error:
        catalog("ffpp", put_videos(root), store)
    assert all(text in str(error.value) for text in ("splits.ffpp", "train.json", "val.json", "test.json"))
