import pandas as pd
import pytest
from filelock import FileLock

from fakeline.pipeline.demo.generate import write_demo
from tests.e2e.workspace import Workspace


@pytest.fixture(scope="session")
def finished_study(shared_folder, retinaface):
    """Two runs on a list of videos, which lie in the workspace's folder `data` and are not in git."""
    folder = shared_folder / "finished study"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            settings = {"profile": "demo", "tables": ["spectranet_t1"], "datasets.own": "list.csv"}
            settings |= {
                "faces.detector": "retinaface",
                "faces.weights": "data/faces.pth",
                "frames.stride": 3,
            }
            settings |= {"train.epochs": 1, "hardware.jobs": 1, "hardware.runs_per_device": 1}
            workspace = Workspace(folder, settings)
            write_demo(folder / "data", people=6, frames=6, datasets=["own"])
            (folder / "data/faces.pth").write_bytes(retinaface.weights.read_bytes())
            (folder / "data/.gitignore").write_text("*\n")
            videos = [file.relative_to(folder) for file in sorted(folder.glob("data/own/**/*.mp4"))]
            rows = pd.DataFrame({"path": videos, "label": [video.parts[2] for video in videos]})
            rows["split"] = (["train", "val", "test"] * len(rows))[: len(rows)]
            rows.assign(group=rows.index).to_csv(folder / "list.csv", index=False)
            workspace.run("dvc", "repro")
            workspace.commit()
    assert (folder / "results/report.html").exists(), "it failed in an earlier test"
    return Workspace(folder)


@pytest.fixture
def study(finished_study, tmp_path):
    return finished_study.copy(tmp_path / "my study")
