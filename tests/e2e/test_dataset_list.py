"""Adding a dataset under a name of the user's own, training on two, and taking one off the list."""

import re

import pytest

from fakeline.pipeline.demo.generate import write_demo
from tests.e2e.workspace import stages_run, work_done

pytestmark = pytest.mark.slow
NAME = "My-Data.v2"
RUN = "spectranet/spectranet-hq-seed0"
DATASET_STAGES = ("frames", "align", "degrade", "shard", "resample")


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    write_demo(folder, people=6, frames=6, seed=1, datasets=["own"])
    return folder / "own"


@pytest.fixture(scope="module")
def original(finished_study, videos, tmp_path_factory):
    """The study, trained on its own list and on a second dataset."""
    workspace = finished_study.copy(tmp_path_factory.mktemp("two") / "study")
    workspace.set({"datasets": {"own": "list.csv", NAME: str(videos)}, "train_on": ["own", NAME]})
    workspace.first_status = workspace.run("fakeline", "status")
    workspace.first_output = workspace.run("dvc", "repro")
    workspace.commit()
    return workspace


def foreseen(status, states="not run yet|reruns|may rerun"):
    return set(re.findall(rf"^(\S+) +(?:{states})", status, re.MULTILINE)) - {"catalog"}


def with_work(output):
    """The stages that ran, but for those of the detectors that no table asks for."""
    return {stage for stage in stages_run(output) if not re.search("@(famdnet|fmsi|yolov9_arc|extra)", stage)}


def test_a_line_of_params_gives_a_dataset_its_stages_as_status_foresaw(original, videos):
    ran = with_work(original.first_output)
    assert {f"{stage}@{NAME}" for stage in DATASET_STAGES} <= ran
    assert foreseen(original.first_status) == ran - {f"degrade@{NAME}"}  # which has nothing to do
    assert work_done(original.first_output) == (len([*videos.rglob("*.mp4")]), 2)
    assert "Everything is up to date" in original.run("fakeline", "status")
    page = original.run("fakeline", "inspect", "resample", "--dataset", NAME.lower())
    assert NAME in page and "OUT OF DATE" not in page


def test_train_on_pools_two_datasets(original):
    assert "Trained on Own data + My-Data.v2" in original.text("results/tables/spectranet_t1.md")
    assert original.sheet("spectranet_t1")["AUC"].between(0, 1).all()
    for file, split in (("val", "val"), ("pool-hq", "test")):
        scores = original.table(f"evaluate/{RUN}/{file}.parquet")
        assert set(scores["dataset"]) == {"own", NAME}
        assert set(scores["split"]) == {split}
    for name in ("own", NAME):
        assert set(original.table(f"resample/{name}/spectranet-train-hq-seed0.parquet")["label"]) == {0, 1}


def test_an_experiment_adds_a_dataset_by_one_option(study, videos):
    stages = study.text("dvc.yaml")
    study.run("dvc", "exp", "run", "-S", f"+datasets.My-Data='{videos}'", "-S", "train_on=my-data")
    assert study.sheet("spectranet_t1")["Trained on"].tolist() == ["My-Data HQ"] * 2
    assert set(study.table(f"evaluate/{RUN}/My-Data-hq.parquet")["dataset"]) == {"My-Data"}
    assert study.text("dvc.yaml") == stages


def test_an_option_that_splits_a_name_at_its_dot_is_refused(study, videos):
    output = study.run("dvc", "exp", "run", "-S", f"+datasets.{NAME}='{videos}'", fails=True)
    assert "My-Data has v2 and no path" in output


def test_a_dataset_that_is_taken_off_the_list_leaves_nothing_behind(original, tmp_path):
    workspace = original.copy(tmp_path / "study")
    parts = {name: f"cache/store/crops/{name}/*/shards/*.h5" for name in ("own", NAME)}
    workspace.set({"datasets": {"own": "list.csv"}, "train_on": None})
    status = workspace.run("fakeline", "status")
    output = workspace.run("dvc", "repro", "--no-run-cache")
    assert foreseen(status) == with_work(output)
    assert work_done(output) == (0, 0)
    assert not [*workspace.folder.glob(f"cache/*/{NAME}")]
    assert "Everything is up to date" in workspace.run("fakeline", "status")

    assert f"crops/{NAME}" not in workspace.run("fakeline", "prune")  # the last commit has it
    workspace.commit()
    assert f"crops/{NAME}" in workspace.run("fakeline", "prune", "--delete")
    assert [name for name, pattern in parts.items() if any(workspace.folder.glob(pattern))] == ["own"]

    clone = workspace.clone(tmp_path / "clone")  # its dvc.lock names outputs that no pull brings
    assert "Everything is up to date" in clone.run("fakeline", "status")
    assert "No problems" in clone.run("fakeline", "verify")
    assert "Kept all" not in clone.run("fakeline", "prune")


def test_status_foresees_what_taking_an_unused_dataset_off_the_list_reruns(study):
    """Its stages have nothing to do, but their outputs are in the folders that later stages depend on."""
    study.set({"datasets": {"own": "list.csv"}})
    status = study.run("fakeline", "status")
    output = study.run("dvc", "repro")
    assert foreseen(status) == with_work(output) == {"train@spectranet", "evaluate@spectranet", "report"}
    assert work_done(output) == (0, 0)
