"""Changing a copy of the finished demo."""

import io
import json
import shutil

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fakeline.pipeline.core.files import file_digest
from fakeline.pipeline.store.parquet import write_table
from tests.e2e.blocks import marked_for
from tests.e2e.workspace import stages_run

pytestmark = pytest.mark.slow


@pytest.fixture
def workspace(finished_demo, tmp_path):
    return finished_demo.copy(tmp_path / "moved")


def test_an_experiment_retrains_only_famdnets_affected_runs(workspace):
    assert stages_run(workspace.run("dvc", "repro")) == set()
    trained, table, before = workspace.trained, workspace.sheet("famdnet_t5"), workspace.metrics["famdnet"]
    commands = marked_for(__file__)
    assert commands[0] == "dvc exp run -S model.n_filters=6"
    output, *_ = [workspace.run("bash", "-c", command) for command in commands]
    assert stages_run(output) == {"train@famdnet", "evaluate@famdnet", "report"}
    assert workspace.trained - trained == 5  # the second seed, the low-quality control, three ablations
    assert workspace.sheet("famdnet_t5").equals(table)
    assert workspace.sheet("famdnet_t3").index.tolist() == ["FAMDnet (n_filters=6)"]
    assert next(iter(workspace.metrics["famdnet"])) == "val_auc"
    shown = pd.read_csv(io.StringIO(workspace.run("dvc", "exp", "show", "--csv")))
    assert set(zip(shown["model.n_filters"], shown["famdnet.parameters"], strict=True)) == {
        (4, before["parameters"]),
        (6, table["Parameters"]["6 filters"]),
    }


def test_other_test_labels_change_no_checkpoint_and_no_threshold(workspace):
    """Trained again from nothing, and one run at a time where the demo trains two."""

    def outcome():
        weights = {p.parent.name: file_digest(p) for p in workspace.folder.glob("cache/train/*/*/weights*")}
        record = json.loads(workspace.text("cache/train/yolov9_arc/yolov9_arc-hq-seed0/run.json"))
        return weights, record["validation"]["confidence"]

    weights, threshold = outcome()
    before = workspace.table("evaluate/yolov9_arc/yolov9_arc-hq-seed0/dfdc-hq.parquet")
    workspace.set(
        {"tables": ["head_to_head", "yolov9_arc_f7", "yolov9_arc_t1"], "hardware.runs_per_device": 1}
    )
    for folder in ("store/runs", "train"):
        shutil.rmtree(workspace.folder / "cache" / folder)
    workspace.run("python", "-m", "fakeline.stages.plan")
    for dataset in ("ffpp", "celebdf", "dfdc"):
        for kind in ("index", "videos"):
            rows = workspace.table(name := f"shard/{dataset}/{kind}.parquet")
            flipped = rows["label"].mask(rows["split"] == "test", 1 - rows["label"])
            write_table(workspace.folder / "cache" / name, kind, rows.assign(label=flipped))
        workspace.run("python", "-m", "fakeline.stages.resample", dataset)
    for detector in ("famdnet", "fmsi", "yolov9_arc", "spectranet"):
        workspace.run("python", "-m", "fakeline.stages.train", detector)
    workspace.run("python", "-m", "fakeline.stages.evaluate", "yolov9_arc")

    again, threshold_again = outcome()
    assert len(again) == workspace.trained == 6
    assert (again, threshold_again) == ({name: weights[name] for name in again}, threshold)
    after = workspace.table("evaluate/yolov9_arc/yolov9_arc-hq-seed0/dfdc-hq.parquet")
    assert (after["label"] != before["label"]).all()


def test_compare_adds_a_timm_model_and_outside_scores(workspace):
    videos = workspace.table("catalog/ffpp/videos.parquet").query("quality == 'c40'")
    scores = videos.assign(
        dataset="ffpp", variant="lq", frame=1, score=videos["bytes"] / videos["bytes"].max()
    )
    scores[["dataset", "variant", "path", "frame", "score"]].to_csv(
        workspace.folder / "My scores.csv", index=False
    )
    workspace.set({"tables": ["famdnet_t2", "fmsi_t4"]})
    trained = workspace.trained
    workspace.run(
        "dvc",
        "exp",
        "run",
        "-S",
        "compare=[test_resnet,'My scores.csv']",
        "-S",
        "+baselines.test_resnet.input_size=64",
    )
    assert workspace.trained - trained == 2
    table, tested = workspace.sheet("famdnet_t2"), scores.query("split == 'test'")
    assert table.index.tolist()[-2:] == ["test_resnet (input_size=64)", "My scores.csv"]
    expected = 100 * roc_auc_score(tested["label"], tested["score"])
    assert table["LQ AUC (%)"].iloc[-1] == pytest.approx(expected, abs=0.006)
    assert table["HQ AUC (%)"].iloc[-1] == "the file lacks these videos"
    assert workspace.sheet("fmsi_t4")["Trained on"].iloc[-2] == "FF++ LQ F2F"


def test_a_run_that_diverges_stops_no_other(workspace):
    workspace.set({"tables": ["spectranet_t1", "fmsi_t1"], "train.spectranet.learning_rate": 1e30})
    assert "spectranet-hq-seed0: not trained, as its loss diverged" in workspace.run("dvc", "repro")
    assert set(workspace.sheet("spectranet_t1")["AUC"]) == {"its loss diverged"}
    assert workspace.sheet("fmsi_t1")["HQ AUC (%)"].between(0, 100).all()
