"""`fakeline extract` and `fakeline export`, as users run them."""

import os
import shutil
import subprocess
import sys

import cv2
import h5py
import imagecodecs
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fakeline.pipeline.faces.choice import DetectorChoice
from fakeline.pipeline.shards.reader import ShardReader
from tests.support import fakeline, ffmpeg, ffmpeg_frames

ARCFACE = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]])


def extract(source, out, retinaface, *options):
    done = fakeline("extract", source, out, "--stride", 5, "--weights", retinaface.weights, *options)
    assert done.returncode == 0, done.stderr
    return pd.read_parquet(out / "videos.parquet").set_index("path"), pd.read_parquet(out / "index.parquet")


@pytest.fixture(scope="module")
def clips(shared, retinaface, tmp_path_factory):
    out = tmp_path_factory.mktemp("clips")
    return out, *extract(shared / "clips", out, retinaface, "--detector", "retinaface")


def test_the_shared_clips(shared, clips):
    _, videos, index = clips
    grid = index[index["path"].str.startswith("grid/")]
    assert grid["frame"].tolist() == list(range(0, 75, 5)) * 10
    assert videos.loc["intel/bottle-detection.mp4", ["status", "frames"]].tolist() == ["no_face", 1189]
    reference = pd.read_csv(shared / "weights/reference-detections.csv").rename(columns={"clip": "path"})
    both = reference.merge(index, on=["path", "frame"], suffixes=("_whole", ""))
    assert len(both) == len(reference) == 48
    distance = np.hypot(both["nose_x"] - both["nose_x_whole"], both["nose_y"] - both["nose_y_whole"])
    assert (distance / (both["y1"] - both["y0"])).max() < 0.06


@pytest.mark.parametrize("size", [320, 224])
def test_tracked_crops_stay_on_the_template_as_mtcnn_sees_them(clips, size):
    out, _, index = clips
    reader, mtcnn = ShardReader(out, str(size)), DetectorChoice("mtcnn").load()
    expected = (ARCFACE - 56) / 1.3 / 112 + 0.5
    errors = [
        np.linalg.norm(
            mtcnn.detect(reader.read(row.shard, row.row), 60)[0].landmarks / size - expected, axis=1
        ).mean()
        for row in index[size % 5 :: 5].itertuples()
    ]
    assert np.median(errors) < 0.025  # of the crop's side; no face has the template's exact proportions
    assert max(errors) < 0.06


def test_a_crop_is_its_transform_of_ffmpegs_frame_and_opens_with_h5py_alone(shared, clips):
    out, _, index = clips
    row = index.set_index(["path", "frame"]).loc["grid/lbax4n.mpg", 35]
    with h5py.File(out / row["shard"]) as file:
        start, end = file["320/offsets"][row["row"] : row["row"] + 2]
        crop = imagecodecs.tiff_decode(file["320/bytes"][start:end])
    matrix = row.filter(like="to320").to_numpy(float).reshape(2, 3)
    expected = cv2.warpAffine(
        ffmpeg_frames(shared / "clips/grid/lbax4n.mpg", 360, 288)[35], matrix, (320, 320)
    )
    assert np.abs(crop.astype(int) - expected).mean() < 1.2


def test_export_writes_the_stored_pixels(clips, tmp_path):
    out, _, index = clips
    assert fakeline("export", out, tmp_path, "--size", 224).returncode == 0
    assert len(list(tmp_path.rglob("*.png"))) == len(index)
    row = index.set_index(["path", "frame"]).loc["intel/book.mkv", 105]
    stored = ShardReader(out, "224").read(row["shard"], row["row"])
    assert np.array_equal(Image.open(tmp_path / "intel/book.mkv/105.png"), stored)


@pytest.mark.slow
def test_the_skull_on_a_shirt_is_not_the_subject(shared, tmp_path):
    source = tmp_path / "in"
    source.mkdir()
    reference = pd.read_csv(shared / "weights/reference-detections.csv").query("frame == 0").set_index("clip")
    for clip in (shared / "clips/intel").glob("*.mkv"):
        (source / clip.name).symlink_to(clip)
    assert (
        fakeline("extract", source, tmp_path / "out", "--detector", "mtcnn", "--stride", 10).returncode == 0
    )
    index = pd.read_parquet(tmp_path / "out/index.parquet")
    assert index["path"].nunique() == 6
    assert (index["nose_y"] < reference["y1"]["intel/" + index["path"]].to_numpy() + 20).all()


def test_a_second_run_reads_only_what_is_new_or_changed(shared, retinaface, tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    for name, clip in (("a.mpg", "bbaf2n"), ("b.mpg", "brbk7n")):
        shutil.copyfile(shared / f"clips/grid/{clip}.mpg", source / name)
    before = extract(source, out, retinaface)[1]
    shutil.copyfile(shared / "clips/grid/lbax4n.mpg", source / "b.mpg")
    (source / "a.mpg").rename(source / "renamed.mpg")
    after = extract(source, out, retinaface)[1]
    shards = [index.groupby("path")["shard"].first() for index in (before, after)]
    assert shards[1]["renamed.mpg"] == shards[0]["a.mpg"] != shards[1]["b.mpg"]
    assert len(after) == 30
    assert sorted(path.name for path in source.iterdir()) == ["b.mpg", "renamed.mpg"]


@pytest.mark.slow
def test_awkward_videos(shared, retinaface, tmp_path):
    ffmpeg("-version")
    subprocess.run(["bash", shared / "tools/awkward-videos", tmp_path / "in"], check=True)
    (tmp_path / "in/bad/broken-link.mp4").symlink_to("gone.mp4")
    videos, index = extract(tmp_path / "in", tmp_path / "out", retinaface)
    assert videos["status"].filter(like="bad/").to_dict() == {
        "bad/audio-only.mp4": "unreadable",
        "bad/broken-link.mp4": "missing",
        "bad/cut-after-index.mp4": "truncated",
        "bad/cut-before-index.mp4": "truncated",
        "bad/empty.mp4": "unreadable",
        "bad/no-face.mp4": "no_face",
        "bad/web-page.mp4": "unreadable",
    }
    assert videos["status"].filter(like="good/").tolist() == ["ok"] * 17
    reader = ShardReader(tmp_path / "out", "320")
    for path, rows in index.groupby("path"):
        frames = ffmpeg_frames(tmp_path / "in" / path, *((359, 287) if "odd" in path else (360, 288)))
        assert rows["frame"].tolist() == list(range(0, len(frames), 5))
        for _, row in rows.iterrows():
            expected = cv2.warpAffine(
                frames[row["frame"]], row.filter(like="to320").to_numpy(float).reshape(2, 3), (320, 320)
            )
            assert np.abs(reader.read(row["shard"], row["row"]).astype(int) - expected).mean() < 1.5, path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("extract", "nowhere", "out"), "nowhere does not exist"),
        (("extract", "in", "in/out"), "never writes into a dataset"),
        (("extract", "empty", "out"), "empty holds no video"),
        (("extract", "in", "out", "--weights", "w.pth"), "names w.pth, which is not a file"),
        (("extract", "in", "out"), "give its path as faces.weights"),
        (("export", "in", "out"), "in is not a shard folder"),
    ],
)
def test_mistakes_get_a_message(tmp_path, arguments, message):
    for folder in ("in", "empty"):
        (tmp_path / folder).mkdir()
    cv2.imwrite(str(tmp_path / "in/a.png"), np.zeros((8, 8, 3), np.uint8))
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    done = fakeline(*arguments, cwd=tmp_path, env=offline)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8(shared, retinaface, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copyfile(shared / "clips/grid/bbaf2n.mpg", tmp_path / "in" / os.fsdecode(b"caf\xe9.mpg"))
    videos, _ = extract(tmp_path / "in", tmp_path / "out", retinaface)
    assert videos["crops"].to_dict() == {r"caf\xe9.mpg": 15}


@pytest.mark.parametrize("name", ["index.parquet", "videos.parquet", "dataset.json"])
def test_extract_overwrites_nobodys_tables(shared, retinaface, tmp_path, name):
    pd.DataFrame({"my": [1]}).to_parquet(tmp_path / name)
    before = (tmp_path / name).read_bytes()
    done = fakeline("extract", shared / "clips/grid/bbaf2n.mpg", tmp_path, "--weights", retinaface.weights)
    assert (done.returncode, name in done.stderr) == (1, True)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {name: before}
