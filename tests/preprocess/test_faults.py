"""The stages, `extract` and DVC, when real files go wrong."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import pandas as pd
import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.shards.verify import check_folder, check_store
from fakeline.stages import align, catalog, degrade, frames, shard
from fakeline.stages.common.stage import Stage
from tests.shards.processes import stop, wait_for, with_small_disk
from tests.support import CHECKOUT, fakeline, ffmpeg_frames

pytestmark = pytest.mark.slow

SPLITS = ["train", "val", "test"]
SAMPLING = {"stride": 25, "budget": None}
PLAN = SAMPLING | {
    "crops": SAMPLING | {"decoder": "av", "margin": 1.3, "scenes": 0},
    "splits": SPLITS,
    "scene_splits": [],
    "variants": {
        "lq": {"kind": "x264", "amount": 40, "splits": SPLITS},
        "jpeg": {"kind": "jpeg", "amount": 50, "splits": SPLITS},
    },
    "seed": 0,
    "synthetic": False,
    "single_face_only": False,
}


@pytest.fixture
def run(shared, retinaface, tmp_path, monkeypatch):
    """Runs a stage on a list of four stills, of which the last was never downloaded."""
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for n, frame in enumerate(ffmpeg_frames(shared / "clips/grid/bbaf2n.mpg", 360, 288)[:3]):
        cv2.imwrite(f"data/{n}.png", frame[..., ::-1])
    Path("data/list.csv").write_text("path,label\n0.png,real\n1.png,fake\n2.png,real\n3.png,fake\n")

    def run(module, max_failed=0.1):
        settings = Settings(
            datasets={"own": "data/list.csv"},
            faces={"detector": "retinaface", "weights": str(retinaface.weights)},
            splits={"val": 0, "test": 0},
            frames={"max_failed": max_failed},
            hardware={"jobs": 1, "stall_seconds": 2},
        )
        item, plan = ("", {"datasets": ["own"], "listed": ["own"]}) if module is catalog else ("own", PLAN)
        plan = plan | {"entries": [f"stages/{module.__name__.rpartition('.')[2]}.py"]}
        stage = Stage(Workspace(settings, tmp_path), module.__name__.rpartition(".")[2], item, plan)
        module.run(stage)
        return stage.out

    run(catalog)
    run(frames)
    return run


def statuses(folder):
    return pd.read_parquet(folder / "videos.parquet")["status"].tolist()


def test_a_read_that_hangs_is_tried_again_and_a_missing_file_is_no_failure(run):
    token = Path("cache/store/retry/own")
    Path("data/1.png").rename("aside")
    os.mkfifo("data/1.png")
    with pytest.raises(InputError, match=r"own: 1 of 3 videos cannot be used \(1 failed\)"):
        run(align, max_failed=0)
    first = token.read_text()
    Path("data/1.png").unlink()  # as if its disk had gone away
    with pytest.raises(InputError, match=r"videos that are not there \(1\): 1.png"):
        run(align)
    Path("aside").rename("data/1.png")
    assert statuses(run(align, max_failed=0)) == ["ok", "ok", "ok", "missing"]
    run(degrade, max_failed=0)
    assert statuses(run(shard)) == ["ok", "ok", "ok", "missing"] * 3
    assert first == token.read_text()
    assert check_folder(Path("cache/shard/own")) == []


def test_degrade_also_counts_failures_and_asks_for_another_try(run):
    run(align)
    Path("data/1.png").unlink()
    os.mkfifo("data/1.png")
    with pytest.raises(InputError, match="own lq: 1 of 3 videos"):
        run(degrade, max_failed=0)
    assert Path("cache/store/retry/own").read_text()


def test_a_video_replaced_after_it_was_hashed_is_not_stored_under_the_old_hash(run):
    before = Path("data/1.png").read_bytes()
    cv2.imwrite("data/1.png", cv2.imread("data/1.png")[:, ::-1])
    with pytest.raises(InputError, match=r"1\.png changed after it was hashed"):
        run(align)
    Path("data/1.png").write_bytes(before)
    noses = pd.read_parquet(run(align) / "index.parquet")["nose_x"]
    assert noses.max() - noses.min() < 3  # the same face, and none mirrored


def test_a_killed_extract_continues_to_the_same_files(shared, retinaface, tmp_path):
    def command(out):
        return [
            "extract",
            shared / "clips/grid",
            tmp_path / out,
            "--weights",
            retinaface.weights,
            "--jobs",
            "2",
        ]

    for done, number in ((1, signal.SIGKILL), (3, signal.SIGTERM), (5, signal.SIGINT)):
        program = Path(sys.executable).with_name("fakeline")
        running = subprocess.Popen(
            [program, *command("killed")], stderr=subprocess.PIPE, text=True, process_group=0
        )
        wait_for(lambda done=done: len(list(tmp_path.glob("killed/shards/.spools/[!.]*"))) >= done)
        assert "Traceback" not in stop(running, number)
        assert running.returncode
    files = []
    for out in ("killed", "unbroken"):
        assert fakeline(*command(out)).returncode == 0
        written = (path for path in (tmp_path / out).rglob("*") if path.is_file())
        files.append({path.name: path.name[0] == "." or path.read_bytes() for path in written})
    assert files[0] == files[1]


def test_extract_refuses_a_job_that_plainly_will_not_fit(shared, retinaface, tmp_path):
    small = with_small_disk(tmp_path / "disk", "4m")
    arguments = ["extract", shared / "clips/grid", tmp_path / "disk/out", "--weights", retinaface.weights]
    done = subprocess.run(
        [*small, Path(sys.executable).with_name("fakeline"), *arguments], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "The crops will take about 26 MB" in done.stderr  # 150 crops of 170 kB


STAGE = """
from pathlib import Path
from fakeline.pipeline.core.workers import Pool
from tests.shards.test_damage import Made
Made(Path.cwd(), Pool(1))
"""


def test_dvc_does_not_put_its_damaged_copy_back(tmp_path):
    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(CHECKOUT), "DVC_NO_ANALYTICS": "1"}
        subprocess.run([sys.executable, "-m", "dvc", *command], cwd=tmp_path, env=environment, check=True)

    (tmp_path / "stage.py").write_text(STAGE)
    (tmp_path / "store/retry").mkdir(parents=True)
    (tmp_path / "store/retry/own").touch()
    (tmp_path / "dvc.yaml").write_text(
        f"stages: {{align: {{cmd: '{sys.executable} stage.py', deps: [store/retry], outs: [out]}}}}"
    )
    (tmp_path / ".dvc").mkdir()
    (tmp_path / ".dvc/config").write_text(
        "[core]\nno_scm = true\ncheck_update = false\n[cache]\ntype = hardlink\n"
    )
    run("repro")
    part = next(tmp_path.glob("out/shards/*.h5"))
    assert part.stat().st_nlink == 3  # the store's, the output's and DVC's
    part.chmod(0o644)
    os.truncate(part, 5000)
    part.chmod(0o444)
    assert len(check_store(tmp_path / "store", repair=True, quick=True)) == 1
    run("repro")
    assert check_folder(tmp_path / "out") == []
