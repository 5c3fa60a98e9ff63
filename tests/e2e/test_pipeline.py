"""One tiny workspace through every stage. The tests share it, and the last ones change it."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from fakeline.pipeline.engine.weights import load_weights
from fakeline.pipeline.shards.reader import ShardReader
from tests.e2e.workspace import TINY, Workspace, stages_run


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny") / "my workspace"
    settings = {"tables": ["famdnet_t5", "head_to_head"], "degrade.store": ["jpeg_3"]}
    workspace = Workspace(folder, TINY | settings | {"hardware.jobs": 1, "hardware.runs_per_device": 1})
    workspace.run("dvc", "repro")
    workspace.commit()
    return workspace


def test_the_table_follows_from_the_stored_scores(workspace):
    table = workspace.sheet("famdnet_t5")
    assert table.index.tolist() == [f"{n} filters" for n in (2, 4, 6, 8)]
    assert table["Paper's AUC (%), quoted"].tolist() == [90.3, 96.2, 96.22, 90.2]
    for name, row in table.iterrows():
        run = f"famdnet-n_filters={name[0]}-hq-seed0".replace("-n_filters=4", "")
        scores = workspace.table(f"evaluate/famdnet/{run}/ffpp-lq.parquet").query("subject")
        assert row["AUC (%)"] == pytest.approx(
            100 * roc_auc_score(scores["label"], scores["score"]), abs=0.006
        )
        accuracy = balanced_accuracy_score(scores["label"], scores["score"] > 0.5)
        assert row["ACC (%)"] == pytest.approx(100 * accuracy, abs=0.006)
    assert table["Parameters"].is_monotonic_increasing
    assert table["Parameters"].is_unique


def test_the_cells_of_a_run_that_stayed_at_chance_say_so(workspace):
    table = workspace.sheet("famdnet_t5")
    for name, row in table.iterrows():
        run = f"famdnet-n_filters={name[0]}-hq-seed0".replace("-n_filters=4", "")
        [epoch] = pd.read_csv(workspace.folder / f"cache/train/famdnet/{run}/curves.csv").itertuples()
        stuck = epoch.train_loss > 0.98 * np.log(2) and epoch.val_auc <= 0.7
        assert (row["AUC (%), training"] == "at chance") == stuck
    assert "Parameters, training" not in table
    for name in ("tables/famdnet_t5.md", "tables/famdnet_t5.tex", "report.html"):
        assert "(at chance)" in workspace.text(f"results/{name}")


def test_every_result_is_marked_as_synthetic(workspace):
    for name in (
        "tables/famdnet_t5.csv",
        "tables/famdnet_t5.md",
        "tables/famdnet_t5.tex",
        "curves/famdnet.csv",
        "measurements.csv",
        "report.html",
        "metrics.json",
    ):
        assert "SYNTHETIC DATA, demo profile" in workspace.text(f"results/{name}")
    assert "LQ is the dataset's c40 files" in workspace.text("results/tables/famdnet_t5.md")
    about = load_weights(workspace.folder / "cache/train/famdnet/famdnet-hq-seed0/weights.safetensors")[1]
    assert (about["synthetic"], about["crops"]["detector"], about["crops"]["margin"]) == (True, "mtcnn", 1.3)


@pytest.mark.parametrize("dataset", ["ffpp", "celebdf", "dfdc", "wilddeepfake"])
def test_each_layout_becomes_a_folder_that_stands_alone(workspace, tmp_path, dataset):
    copy = shutil.copytree(workspace.folder / "cache/shard" / dataset, tmp_path / "copy")
    videos, index = (pd.read_parquet(copy / f"{name}.parquet") for name in ("videos", "index"))
    catalog = workspace.table(f"catalog/{dataset}/videos.parquet")
    assert set(videos["id"][(videos["variant"] == "hq") & (videos["status"] == "ok")]) == set(catalog["id"])
    reader = ShardReader(copy, "224")
    assert all(reader.read(row.shard, row.row).shape == (224, 224, 3) for row in index.itertuples())


def test_a_jpeg_variant_is_the_crop_through_jpeg(workspace):
    index = workspace.table("shard/dfdc/index.parquet").set_index(["variant", "id", "frame", "track"])
    assert index.loc["hq"].index.equals(index.loc["jpeg_3"].index)
    for view in ("320", "scene"):
        reader = ShardReader(workspace.folder / "cache/shard/dfdc", view)
        crop, degraded = (reader.read(*index.loc[v].iloc[-3][["shard", "row"]]) for v in ("hq", "jpeg_3"))
        Image.fromarray(crop).save(file := io.BytesIO(), "JPEG", quality=50)
        assert (
            np.abs(degraded.astype(int) - Image.open(file)).mean()
            < 0.1
            < np.abs(degraded.astype(int) - crop).mean()
        )


def test_faces_are_found_afresh_in_low_quality(workspace):
    index = workspace.table("shard/ffpp/index.parquet")
    both = index.query("variant == 'lq'").merge(index.query("variant == 'hq'"), on=["id", "frame"])
    assert set(both["split_x"]) == {"test"}
    assert both["path_x"].str.contains("/c40/").all()
    assert (both["nose_x_x"] != both["nose_x_y"]).all()


def test_dfdcs_two_person_video_is_stored_whole_and_not_trained_on(workspace):
    index = workspace.table("shard/dfdc/index.parquet")
    crowded = index[index["faces"] == 2]
    assert set(crowded["subject"]) == {True, False}
    assert not crowded["trainable"].any()
    assert index["trainable"].any()


def test_pixels_are_on_disk_once(workspace):
    shards = {
        path.stat().st_ino: path.stat().st_size for path in workspace.folder.glob("cache/shard/*/shards/*")
    }
    files = [path for path in workspace.folder.rglob("*") if path.is_file() and path.stat().st_size > 1000]
    hdf5 = {path.stat().st_ino for path in files if path.read_bytes().startswith(b"\x89HDF")}
    assert hdf5 == set(shards)


def test_a_second_run_does_no_work(workspace):
    assert stages_run(workspace.run("dvc", "repro")) == set()


def test_all_four_detectors_are_scored_on_the_same_frames(workspace):
    table = workspace.sheet("head_to_head")
    assert table.index.tolist() == ["FAMDnet", "FMSI", "YOLOv9-ARC", "SpectraNet"]
    assert table["Celeb-DF video AUC (%)"].between(0, 100).all()
    files = workspace.folder.glob("cache/evaluate/*/*/celebdf-hq-shared.parquet")
    frames = [pd.read_parquet(file).query("subject")[["id", "frame"]].values.tolist() for file in files]
    assert frames == frames[:1] * 4


def test_a_mistyped_root_stops_before_any_output_is_touched(workspace):
    workspace.set({"datasets.ffpp": "no/such/folder"})
    assert "which does not exist" in workspace.run("dvc", "repro", fails=True)
    assert len(workspace.table("catalog/ffpp/videos.parquet"))
    assert workspace.metrics["famdnet"]
