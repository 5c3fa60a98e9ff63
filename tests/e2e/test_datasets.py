"""`dvc repro` on datasets that are set in params.yaml, in the other forms in which users have them."""

import json
import shutil
import tarfile

import cv2
import pandas as pd
import pytest

from fakeline.pipeline.demo.generate import write_demo
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source
from tests.e2e.workspace import TINY, Workspace, stages_run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder, people=6, frames=6)
    return folder


@pytest.fixture
def make_workspace(tmp_path, retinaface):
    faces = {"profile": "demo", "faces.detector": "retinaface", "faces.weights": retinaface.weights}
    return lambda settings: Workspace(tmp_path / "workspace", faces | settings)


def kaggle_ffpp(official, root):
    shutil.copytree(official / "original_sequences/youtube/c23/videos", root / "FaceForensics++_C23/original")
    for method in (official / "manipulated_sequences").iterdir():
        shutil.copytree(method / "c23/videos", root / "FaceForensics++_C23" / method.name)
    shutil.copytree(official / "splits", root / "splits")


def respelled_celebdf(official, root):
    for name in ("Celeb-real", "YouTube-real", "Celeb-synthesis"):
        shutil.copytree(official / name, root / name.replace("YouTube", "Youtube") / "videos")
    listed = (official / "List_of_testing_videos.txt").read_text()
    (root / "List_of_testing_videos.txt").write_text(listed.replace("\n", " \r\n"), encoding="utf-8-sig")


def dfdc_sample_and_test_set(official, root):
    shutil.copytree(official / "dfdc_train_part_0", root / "train_sample_videos")
    test = shutil.copytree(official / "dfdc_train_part_1", root / "test")
    labels = {
        name: int(v["label"] == "FAKE")
        for name, v in json.loads((test / "metadata.json").read_text()).items()
    }
    (test / "metadata.json").write_text(
        json.dumps({name: {"is_fake": fake} for name, fake in labels.items()})
    )
    pd.Series(labels, name="label").rename_axis("filename").to_csv(test / "labels.csv")


def unpacked_wilddeepfake(official, root):
    for path in official.rglob("*.tar.gz"):
        with tarfile.open(path) as archive:
            archive.extractall(root / path.parent.name.replace("_", " "), filter="data")


def test_the_datasets_other_layouts(demo, tmp_path, make_workspace):
    layouts = {
        "ffpp": kaggle_ffpp,
        "celebdf": respelled_celebdf,
        "dfdc": dfdc_sample_and_test_set,
        "wilddeepfake": unpacked_wilddeepfake,
    }
    data = tmp_path / "my data"
    for name, rearrange in layouts.items():
        rearrange(demo / name, data / name)
    (data / "ffpp/FaceForensics++_C23/Deepfakes/001_000.mp4").write_bytes(b"<html>")
    before = {path: path.stat().st_mtime_ns for path in data.rglob("*")}
    workspace = make_workspace(
        TINY | {"degrade.store": ["hq"]} | {f"datasets.{name}": data / name for name in layouts}
    )

    assert "001_000.mp4: unreadable: the file is a web page" in workspace.run("dvc", "repro")

    usable = {
        name: workspace.table(f"shard/{name}/videos.parquet").query("variant == 'hq'") for name in layouts
    }
    counts = {name: (videos["status"] == "ok").sum() for name, videos in usable.items()}
    assert counts == {"ffpp": 29, "celebdf": 14, "dfdc": 12, "wilddeepfake": 12}
    table = workspace.text("results/tables/famdnet_t5.md")
    assert "LQ is the dataset's c23 files, re-encoded here with x264 at CRF 40" in table
    assert "part of FaceForensics++, re-encoded videos" in workspace.text("results/tables/famdnet_t5.csv")
    assert {path: path.stat().st_mtime_ns for path in data.rglob("*")} == before

    data.rename(tmp_path / "moved")
    workspace.set({f"datasets.{name}": tmp_path / "moved" / name for name in layouts})
    assert stages_run(workspace.run("dvc", "repro")) == set()


def test_without_ffpp_the_table_says_what_it_needs(demo, make_workspace):
    workspace = make_workspace({"datasets.celebdf": demo / "celebdf", "train.epochs": 1})
    workspace.run("dvc", "repro")
    assert "needs FaceForensics++" in workspace.text("results/tables/famdnet_t5.md")
    assert "Not drawn: needs DFDC" in workspace.text("results/figures/yolov9_arc_f7.txt")
    assert (workspace.trained, workspace.metrics["famdnet"]) == (2, {})
    assert workspace.sheet("spectranet_t1")["Trained on"].tolist() == ["Celeb-DF HQ"] * 2
    assert "SYNTHETIC" not in workspace.text("results/report.html")


def test_a_download_too_partial_to_train_on_is_cropped_and_says_what_it_lacks(demo, tmp_path, make_workspace):
    root = shutil.copytree(demo / "ffpp", tmp_path / "ffpp")
    for number in json.loads((root / "splits/val.json").read_text())[0]:
        for video in root.rglob(f"{number}_*.mp4"):
            video.unlink()
    workspace = make_workspace({"datasets.ffpp": root, "tables": ["famdnet_t5", "famdnet_f6"]})
    workspace.run("dvc", "repro")
    table = workspace.text("results/tables/famdnet_t5.md")
    assert "the val split has no fake video" in table
    assert "c23 lacks 2 of 6 Deepfakes" in table
    assert workspace.table("shard/ffpp/index.parquet")["id"].nunique() == 22


def test_a_csv_of_stills_and_videos(demo, tmp_path, make_workspace):
    rows = []
    for number, video in enumerate(sorted((demo / "own").rglob("*.mp4"))):
        path = video
        if video.parent.name in ("swap", "mouth"):
            path = tmp_path / f"{number}.jpg"
            cv2.imwrite(str(path), next(Source(video).open().pictures(Selection()))[1].rgb()[..., ::-1])
        rows.append((path, "Fake" if "fake" in video.relative_to(demo).parts else "Real", video.stem))
    pd.DataFrame(rows, columns=["Path", "Label", "Group"]).to_csv(tmp_path / "list.csv", sep=";", index=False)
    tables = ["famdnet_t1", "fmsi_t2", "yolov9_arc_t1", "spectranet_t1", "shortcuts"]
    workspace = make_workspace(
        TINY | {"datasets.own": tmp_path / "list.csv", "degrade.store": ["noise_2"], "tables": tables}
    )
    workspace.run("dvc", "repro")
    videos = workspace.table("shard/own/videos.parquet")
    assert (videos["status"][videos["variant"] != "lq"] == "ok").sum() == 2 * len(rows)
    assert set(videos["frames"][videos["variant"] == "lq"]) == {1, 6}
    for name in tables[:-1]:
        text = workspace.text(f"results/tables/{name}.md")
        assert "Trained on Own data" in text
        assert "quoted" not in text
        assert workspace.sheet(name).iloc[:, 2].between(0, 100).all()
