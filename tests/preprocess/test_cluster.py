"""A real Dask scheduler and workers on loopback."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.folder import extract
from fakeline.pipeline.shards.store import CropStore
from fakeline.pipeline.store import edits
from fakeline.pipeline.video.selection import Selection
from tests.shards.jobs import jobs_in, started
from tests.shards.processes import is_running, wait_for, with_small_disk

pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


class Dask:
    """Its processes run in a folder whose own `fakeline` must never be imported."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        (folder / "fakeline").mkdir(parents=True)
        (folder / "fakeline/__init__.py").write_text("raise RuntimeError('the wrong code')")
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, prefix=()):
        return self._start("worker", self.address, "--nthreads=1", "--no-nanny", prefix=prefix)

    def _start(self, kind, *options, prefix=()):
        command = [*prefix, sys.executable, "-m", f"distributed.cli.dask_{kind}", *options]
        command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        settings = {
            "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
        }
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=os.environ | settings))
        return self.processes[-1]


@pytest.fixture
def dask(tmp_path):
    cluster = Dask(tmp_path / "elsewhere")
    with ThreadPoolExecutor(1) as cluster.caller:
        yield cluster
        for process in cluster.processes:
            process.kill()
            process.wait()


def test_one_process_two_and_a_cluster_that_loses_a_worker_write_the_same_files(
    shared, retinaface, dask, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shared / "clips/grid", "in")
    run = partial(extract, Path("in"), settings=CropSettings(Selection(5), retinaface, scenes=1))
    doomed, _ = dask.add_worker(), dask.add_worker()
    running = dask.caller.submit(run, Path("dask"), scheduler=dask.address)

    def cropping():
        children = psutil.Process(doomed.pid).children()
        return [c for c in children if any(".tmp" in file.path for file in c.open_files())]

    wait_for(lambda: running.done() or cropping())
    [child] = psutil.Process(doomed.pid).children()
    doomed.kill()
    assert not running.done()
    assert running.result(120).videos["crops"].tolist() == [15] * 10
    assert not is_running(child)
    run(Path("one"), workers=1)
    run(Path("two"), workers=2)
    one, two, cluster = (
        {path.name: path.read_bytes() for path in Path(out).rglob("*") if path.suffix in (".h5", ".parquet")}
        for out in ("one", "two", "dask")
    )
    assert len(one) == 3
    assert one == two == cluster


def complete(dask, folder, jobs, **options):
    with Pool(scheduler=dask.address, shared=[folder], **options) as pool:
        return CropStore(folder).complete(jobs, "test", pool)[0].sort_values("key")["reason"].tolist()


def test_bad_videos_cost_no_dask_worker(dask, tmp_path):
    worker = dask.add_worker()
    reasons = complete(dask, tmp_path, jobs_in(tmp_path, [1] * 3, job0="crash", job1="hang"), stall_seconds=1)
    assert reasons == ["the worker crashed (Segmentation fault)", "it gave no frame for 1 s", ""]
    assert worker.poll() is None


def test_a_video_whose_workers_keep_dying_fails_and_a_lost_scheduler_is_said(dask, tmp_path):
    (tmp_path / "log").touch()
    jobs = jobs_in(tmp_path, [1], job0="hang")
    running = dask.caller.submit(complete, dask, tmp_path, jobs)
    for attempt in (1, 2):
        worker = dask.add_worker()
        wait_for(lambda count=attempt: len(started(tmp_path)) == count)
        worker.kill()
    assert running.result(60) == ["the cluster's workers kept dying while they had this video"]
    dask.add_worker()
    running = dask.caller.submit(complete, dask, tmp_path, jobs)
    wait_for(lambda: len(started(tmp_path)) == 3)
    dask.scheduler.kill()
    with pytest.raises(InputError, match="scheduler went away"):
        running.result(90)


def test_a_worker_without_the_shared_folder_is_named(dask, tmp_path):
    dask.add_worker(prefix=with_small_disk(tmp_path / "store", "1m"))
    with pytest.raises(InputError, match=f"does not see this machine's {tmp_path}/store"):
        complete(dask, tmp_path / "store", jobs_in(tmp_path, [1]))


def test_a_worker_with_other_code_or_without_this_python_is_named(dask, tmp_path, monkeypatch):
    dask.add_worker()
    same_code = edits.same_code_check("stages/align.py")
    assert complete(dask, tmp_path, jobs_in(tmp_path, [1]), same_code=same_code) == [""]
    monkeypatch.setattr(edits, "code_digest", lambda *_: "before an edit")
    (tmp_path / "again").mkdir()
    tmp_path /= "again"
    with pytest.raises(InputError, match="finds other code"):
        complete(dask, tmp_path, jobs_in(tmp_path, [1]), same_code=edits.same_code_check("stages/align.py"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with pytest.raises(OSError, match=f"On .*{tmp_path}/python.* under the same paths"):
        complete(dask, tmp_path, jobs_in(tmp_path, [1]))
