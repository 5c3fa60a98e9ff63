import pytest
import torch

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import write_json, write_text
from fakeline.pipeline.engine.weights import save_weights
from fakeline.prediction.run import TrainedRun

ABOUT = {
    "model": "famdnet",
    "options": {},
    "view": "320",
    "crops": {},
    "profile": "paper",
    "synthetic": False,
}


@pytest.fixture
def workspace(tmp_path):
    for name in ("famdnet-a", "famdnet-b"):
        path = tmp_path / "cache/train/famdnet" / name / "weights.safetensors"
        save_weights(path, {"w": torch.zeros(1)}, ABOUT)
    write_text(tmp_path / "cache/train/fmsi/fmsi-a/not-trained.txt", "the val split has no fake video")
    headline = {"famdnet": "famdnet-b", "fmsi": "fmsi-a", "spectranet": "spectranet-a"}
    write_json(tmp_path / "cache/plan/report.json", {"headline": headline})
    return tmp_path


def test_four_ways_to_name_a_run(workspace):
    weights = workspace / "cache/train/famdnet/famdnet-b/weights.safetensors"
    for name in (str(weights), str(weights.parent), "famdnet-b", "famdnet"):
        assert TrainedRun.find(name, workspace) == TrainedRun(weights, ABOUT)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("fmsi", "has not been trained: the val split has no fake video"),
        ("spectranet", "has not been trained: run `dvc repro`"),
        ("famd*", "Detectors: famdnet.\nRuns, in cache/train: famdnet-a, famdnet-b."),
    ],
)
def test_a_run_that_is_not_there(workspace, name, message):
    with pytest.raises(InputError, match=message):
        TrainedRun.find(name, workspace)


def test_names_need_a_workspace():
    with pytest.raises(InputError, match="only in a workspace"):
        TrainedRun.find("famdnet", None)


def test_other_files_are_refused(tmp_path):
    (tmp_path / "text").write_text("no weights")
    save_weights(tmp_path / "bare", {"w": torch.zeros(1)}, {"model": "famdnet"})
    for name, message in (("text", "not a safetensors file"), ("bare", "lacks crops")):
        with pytest.raises(InputError, match=message):
            TrainedRun.find(tmp_path / name, None)
