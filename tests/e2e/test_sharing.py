"""Finished work on another machine and on another disk."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from fakeline.pipeline.demo.generate import write_demo
from tests.e2e.workspace import TINY, Workspace, stages_run, work_done

pytestmark = pytest.mark.slow
NOTICE = "Working from the stored shards of"


def test_a_clone_without_the_videos_trains_only_the_row_that_it_adds(tmp_path):
    write_demo(tmp_path / "data", people=6, frames=6, datasets=["ffpp", "celebdf"])
    original = Workspace(
        tmp_path / "study", TINY | {"profile": "demo", "datasets.ffpp": tmp_path / "data/ffpp"}
    )
    original.set({"datasets.celebdf": tmp_path / "data/celebdf"})  # which the table does not use
    assert work_done(original.run("dvc", "repro")) == (40, 4)
    clone = original.clone(tmp_path / "clone")
    shutil.rmtree(tmp_path / "data")
    assert "accept-missing ffpp" in original.run("dvc", "repro", fails=True)

    status = clone.run("fakeline", "status")
    assert NOTICE in status and "Everything is up to date" in status
    tables = clone.run("fakeline", "tables")
    for name, row in original.sheet("famdnet_t5").iterrows():
        assert re.search(rf"^{name} .* measured .* {row['AUC (%)']:.2f}", tables, re.MULTILINE)

    clone.set({"compare": ["test_resnet"]})
    status, tables = clone.run("fakeline", "status"), clone.run("fakeline", "tables")
    assert re.findall(r"train (\d+) of", status) == ["1"]
    assert re.findall(r"^(\S+) .*not trained yet", tables, re.MULTILINE) == ["test_resnet"]
    output = clone.run("dvc", "repro")
    assert stages_run(output) == {"train@extra", "evaluate@extra", "report"}
    assert (work_done(output), output.count(NOTICE)) == ((0, 1), 5)
    assert "Everything is up to date" in clone.run("fakeline", "status")
    assert "not trained yet" not in clone.run("fakeline", "tables")

    table = clone.text("results/tables/famdnet_t5.md")
    output = clone.run("dvc", "repro", "--force")
    assert (work_done(output), clone.text("results/tables/famdnet_t5.md")) == ((0, 0), table)
    assert "famdnet: 0 of 4 runs to score" in output
    clone.set({"frames.stride": 2})
    assert "crops of 40 videos that the shards of ffpp lack" in clone.run("dvc", "repro", fails=True)
    assert len(clone.table("shard/ffpp/index.parquet")) == 80


@pytest.mark.parametrize("videos", ["with the videos", "without"])
def test_correcting_a_test_label_after_a_pull_crops_and_trains_nothing(study, tmp_path, videos):
    clone = study.clone(tmp_path / "clone")
    if videos != "without":
        shutil.copytree(study.folder / "data", clone.folder / "data")
    rows = pd.read_csv(clone.folder / "list.csv")
    wrong = rows.query("split == 'test' and label == 'fake'").index[0]
    rows.loc[wrong, "label"] = "real"
    rows.to_csv(clone.folder / "list.csv", index=False)
    clone.set({"datasets.own": {"path": "list.csv", "trust_labels": True}})  # the file lies under fake/
    output = clone.run("dvc", "repro")
    assert (work_done(output), NOTICE in output) == ((0, 0), videos == "without")
    scores = clone.table("evaluate/spectranet/spectranet-hq-seed0/own-hq.parquet")
    assert set(scores["label"][scores["id"] == rows["path"][wrong]]) == {0}
    assert "No problems" in clone.run("fakeline", "verify")


def test_a_run_that_was_altered_after_the_pull_is_not_adopted(study, tmp_path):
    clone = study.clone(tmp_path / "clone")
    curves = clone.folder / "cache/train/spectranet/spectranet-hq-seed0/curves.csv"
    curves.unlink()
    curves.write_text("epoch\n")
    clone.run("fakeline", "status")
    assert clone.trained == 1


@pytest.fixture
def other_disk(tmp_path):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    with TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder, "big disk")


def stored_parts(folder):
    """The inodes of the HDF5 files that really lie there."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {file.stat().st_ino for file in files if file.read_bytes().startswith(b"\x89HDF")}


KILLED_WHILE_DELETING = """
import os, shutil
from fakeline.cli import main
shutil.rmtree = lambda *_, **__: os._exit(9)
main()
"""


def test_the_bulk_moves_to_another_disk_and_is_stored_once(study, other_disk, tmp_path):
    study.run("python", "-c", KILLED_WHILE_DELETING, "move-store", other_disk, fails=True)
    study.run("fakeline", "move-store", other_disk)
    assert (len(stored_parts(study.folder)), len(stored_parts(other_disk))) == (0, 1)
    assert stages_run(study.run("dvc", "repro")) == set()
    count = len(study.table("catalog/own/videos.parquet"))
    assert work_done(study.run("dvc", "exp", "run", "-S", "faces.margin=1.5")) == (count, 2)
    assert (len(stored_parts(study.folder)), len(stored_parts(other_disk))) == (0, 2)
    assert "small outputs" in study.run("fakeline", "prune", "--delete")
    assert "No problems" in study.run("fakeline", "verify")
    clone = study.clone(tmp_path / "clone")
    assert "Everything is up to date" in clone.run("fakeline", "status")

    other_disk.rename(aside := other_disk.with_name("unmounted"))
    assert "Is its disk mounted?" in study.run("fakeline", "status", fails=True)
    aside.rename(other_disk)
    copy = study.copy(tmp_path / "copy")  # which shares the store
    assert "not deleted" in copy.run("fakeline", "move-store", tmp_path / "the copy's disk")
    assert len(stored_parts(other_disk)) == 2
    study.run("fakeline", "move-store", tmp_path / "third disk")
    assert (len(stored_parts(other_disk)), len(stored_parts(tmp_path / "third disk"))) == (0, 2)
    assert "No problems" in study.run("fakeline", "verify")


def test_a_dvc_cache_that_other_projects_may_share_is_not_moved(study, tmp_path):
    (study.folder / ".dvc/cache").rename(tmp_path / "lab cache")
    (study.folder / ".dvc/cache").symlink_to(tmp_path / "lab cache")
    study.run("fakeline", "move-store", tmp_path / "bulk")
    assert stored_parts(tmp_path / "lab cache") == stored_parts(tmp_path / "bulk") != set()


def test_a_link_in_place_of_the_cache_folder_names_the_supported_way(study, tmp_path):
    (study.folder / "cache").rename(tmp_path / "elsewhere")
    (study.folder / "cache").symlink_to(tmp_path / "elsewhere")
    assert "fakeline move-store" in study.run("fakeline", "doctor", fails=True)


NO_FLOCK = """
import errno, fcntl
def refuse(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = refuse
"""


def test_the_stages_run_on_a_file_system_without_flock(study, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(NO_FLOCK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    assert "core.hardlink_lock is now true" in study.run("fakeline", "doctor")
    study.set({"faces.margin": 1.5, "hardware.runs_per_device": 2})
    assert work_done(study.run("dvc", "repro"))[1] == 2
    study.commit()
    assert "Deleted" in study.run("fakeline", "prune", "--delete")
