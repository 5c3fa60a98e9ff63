"""`fakeline doctor`, and its quick checks at the start of `dvc repro`."""

import shutil

import pytest

from fakeline.pipeline.demo.generate import write_demo
from tests.e2e.workspace import TINY, Workspace, stages_run


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no downloads"))
    return Workspace(tmp_path / "study", TINY)


def test_a_fit_machine_passes(workspace):
    lines = workspace.run("fakeline", "doctor").splitlines()
    topics = {line[:14].strip() for line in lines}
    assert topics == {"Locks", "Datasets", "Device", "Compiler", "Face detector", "Weights", "Disk"}
    assert {line[15:23].strip() for line in lines} == {"ok"}


def test_missing_weights_and_devices_stop_a_repro_before_it_crops(workspace):
    workspace.set({"model.pretrained": True, "hardware.device": "cuda:7"})
    output = workspace.run("dvc", "repro", fails=True)
    assert "Cannot download the weights of test_efficientnet" in output
    assert "There is no device cuda:7" in output
    assert not stages_run(output)
    workspace.set({"hardware.preflight": False})
    workspace.run("python", "-m", "fakeline.stages.plan")


@pytest.mark.slow
def test_status_and_doctor_refuse_c40_alone_as_frames_does(workspace, tmp_path):
    write_demo(tmp_path, people=6, frames=6, datasets=["ffpp"])
    for folder in list(tmp_path.glob("ffpp/*/*/c23")):
        shutil.rmtree(folder)
    workspace.set({"datasets.ffpp": tmp_path / "ffpp", "profile": "demo"})
    refusal = f"{tmp_path / 'ffpp'} has only c40 videos. The papers train on c23: download that, or raw."
    assert refusal in workspace.run("fakeline", "status", fails=True)
    assert f"Datasets       error    {refusal}" in workspace.run("fakeline", "doctor", fails=True)
    workspace.set({"hardware.preflight": False})
    output = workspace.run("dvc", "repro", fails=True)
    assert (refusal in output, stages_run(output)) == (True, {"frames@ffpp"})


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
