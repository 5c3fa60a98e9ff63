"""A few kills of a small workspace. `make stress` kills the whole demo thirty times."""

import signal

import pytest

from tests.e2e.kills import Kill, interrupt
from tests.e2e.workspace import TINY, Workspace

pytestmark = pytest.mark.slow


def test_killing_dvc_alone_ends_its_stage_and_the_run_continues(tmp_path, monkeypatch, retinaface):
    monkeypatch.setenv("SHELL", "/bin/sh")  # which may stay between DVC and the stage
    faces = {"faces.detector": "retinaface", "faces.weights": retinaface.weights}
    long = {"tables": ["famdnet_f6"], "train.epochs": 10_000, "hardware.checkpoint_seconds": 0}
    workspace = Workspace(tmp_path / "workspace", TINY | faces | long)

    def checkpoints():
        return list(workspace.folder.glob("cache/store/runs/*/checkpoint.safetensors"))

    kill = Kill(("train@famdnet",), checkpoints, signal.SIGKILL, False, ("dvc", "exp", "run"))
    assert interrupt(workspace, kill) == "train@famdnet"
    first = checkpoints()[0].stat().st_mtime_ns
    kill = kill._replace(moment=lambda: checkpoints()[0].stat().st_mtime_ns > first, signal=signal.SIGINT)
    assert (
        interrupt(workspace, kill._replace(whole_group=True), says="continuing from step") == "train@famdnet"
    )
