"""`fakeline doctor`, and its quick checks at the start of `dvc repro`."""

import shutil

import pytest

from fakeline.pipeline.demo.generate import write_demo
from tests.e2e.workspace import TINY, Workspace, stages_run

NEEDS = "needs FaceForensics++ c23"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no downloads"))
    return Workspace(tmp_path / "study", TINY)


def test_a_fit_machine_passes(workspace):
    lines = workspace.run("fakeline", "doctor").splitlines()
    topics = {line[:14].strip() for line in lines}
    assert topics == {"Locks", "Datasets", "Device", "Compiler", "Face detector", "Weights", "Disk"}
    assert {line[15:23].strip() for line in lines} == {"ok"}


@pytest.mark.slow
def test_missing_weights_and_devices_stop_a_repro_before_it_crops(workspace):
    workspace.set({"model.pretrained": True, "hardware.device": "cuda:7"})
    output = workspace.run("dvc", "repro", fails=True)
    assert "Cannot download the weights of test_efficientnet" in output
    assert "There is no device cuda:7" in output
    assert not stages_run(output)
    workspace.set({"hardware.preflight": False})
    workspace.run("python", "-m", "fakeline.stages.plan")


@pytest.mark.slow
def test_c40_alone_fills_the_cells_that_it_can_as_status_foresees(workspace, tmp_path):
    write_demo(tmp_path, people=6, frames=6, datasets=["ffpp"])
    for folder in list(tmp_path.glob("ffpp/*/*/c23")):
        shutil.rmtree(folder)
    tables = ["fmsi_t1", "fmsi_f2", "famdnet_t5", "robustness", "shortcuts"]
    workspace.set({"datasets.ffpp": tmp_path / "ffpp", "profile": "demo", "tables": tables})
    assert "crop 30 of 30 videos" in workspace.run("fakeline", "status")
    workspace.run("fakeline", "doctor")
    workspace.run("dvc", "repro")
    assert workspace.table("shard/ffpp/videos.parquet").value_counts(["variant", "quality"]).to_dict() == {
        ("lq", "c40"): 30
    }
    row = workspace.sheet("fmsi_t1").iloc[0]
    assert row["HQ AUC (%)"] == NEEDS and 0 <= float(row["LQ AUC (%)"]) <= 100
    assert "Add c23 or raw to datasets.ffpp" in workspace.text("results/tables/fmsi_t1.md")
    for file in ("figures/fmsi_f2.txt", *(f"tables/{name}.md" for name in tables[2:])):
        assert NEEDS in workspace.text(f"results/{file}")
    assert workspace.run("fakeline", "status").endswith("up to date.\n")
    for stage in ("plan", "align", "degrade", "shard"):
        workspace.run("fakeline", "inspect", stage)


@pytest.mark.slow
def test_it_names_all_that_is_amiss_for_a_real_run(workspace, tmp_path, monkeypatch):
    write_demo(tmp_path, people=6, frames=6, datasets=["ffpp"])
    monkeypatch.setenv("CXX", "false")  # is found, and fails
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "kernels"))
    workspace.set({"datasets.ffpp": tmp_path / "ffpp", "hardware.tune": True})
    output = workspace.run("fakeline", "doctor", fails=True)
    for line in (
        "Datasets       ok       ffpp has 30 videos",
        "Device         warning  There is no CUDA GPU",
        "Compiler       warning  Training will not be compiled",
        "Face detector  error    The weights of retinaface could not be downloaded",
        "Weights        error    Cannot download the weights of efficientnet_b4",
    ):
        assert line in output
