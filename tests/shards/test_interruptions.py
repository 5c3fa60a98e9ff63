"""Signals and full disks, met by a real process."""

import signal
import sys

import pytest

from fakeline.pipeline.shards.store import CropStore
from tests.shards.jobs import jobs_in, started
from tests.shards.processes import python, stop, wait_for, with_small_disk

PRELUDE = """
import sys
from pathlib import Path
from fakeline.pipeline.core.console import exit_on_input_error
from fakeline.pipeline.shards.store import CropStore
from fakeline.pipeline.core.workers import Pool
from tests.shards.jobs import jobs_in
folder = Path(sys.argv[1])
"""
HANGS = """
with exit_on_input_error(), Pool(2) as pool:
    jobs = jobs_in(folder, [4, 3, 2, 1], job2="hang", job3="hang")
    CropStore(folder / "store").complete(jobs, "test", pool)
"""
FILLS = """
from fakeline.pipeline.shards.damage import check_part
(folder / "disk/ballast").write_bytes(bytes(int(sys.argv[2])))
store, jobs = CropStore(folder / "disk/store"), jobs_in(folder, [4, 3, 3], side=180)  # 1 MB
with Pool(1) as pool:
    try:
        with exit_on_input_error():
            store.complete(jobs, "test", pool)
    except SystemExit:
        assert not [*store.folder.rglob("*.tmp*"), *store.folder.glob("*.h5")]
    (folder / "disk/ballast").unlink()
    assert store.complete(jobs, "test", pool)[0]["crops"].tolist() == [4, 3, 3]
[part] = store.folder.glob("*.h5")
check_part(part)
"""
SQUEEZES = """
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.shards.part import write_part
for free in range(0, 100_000, 8192):
    (folder / "ballast").write_bytes(bytes(2**20 - free))
    try:
        write_part(folder / "part.h5", {"320": [200_000]}, {"320": [bytes(200_000)]}, bytes(20_000))
    except InputError as error:
        print(error, file=sys.stderr)
"""
SLEEPS = """
import sys, time
from pathlib import Path
from joblib import delayed
from fakeline.pipeline.core.workers import processes
processes(2)(delayed(lambda n: (Path(sys.argv[1], n).touch(), time.sleep(600)))(n) for n in "ab")
"""


def parts(folder):
    return {part.name: part.read_bytes() for part in folder.glob("*.h5")}


@pytest.mark.skipif(
    sys.platform != "linux", reason="elsewhere a worker that hangs in C lasts until its time-out"
)
@pytest.mark.parametrize(
    "number",
    [signal.SIGKILL, *(pytest.param(n, marks=pytest.mark.slow) for n in (signal.SIGINT, signal.SIGTERM))],
)
def test_a_killed_run_leaves_no_worker_and_continues_to_the_same_bytes(tmp_path, pool, number):
    (tmp_path / "log").touch()
    run = python(PRELUDE + HANGS, tmp_path, process_group=0)
    wait_for(lambda: len(started(tmp_path)) == 4)
    assert "Traceback" not in stop(run, number)
    for name in ("store", "unbroken"):
        CropStore(tmp_path / name).complete(jobs_in(tmp_path, [4, 3, 2, 1]), "test", pool)
    assert started(tmp_path)[4:] == ["2", "3", "0", "1", "2", "3"]
    assert parts(tmp_path / "store") == parts(tmp_path / "unbroken") != {}
    assert not list((tmp_path / "store/.spools").iterdir())


@pytest.mark.slow
def test_plain_workers_end_with_their_parent(tmp_path):
    run = python(SLEEPS, tmp_path)
    wait_for(lambda: len(list(tmp_path.iterdir())) == 2)
    stop(run, signal.SIGKILL)


@pytest.mark.parametrize(
    ("free", "begun"),
    [(1_400_000, ["0", "1", "2"]), pytest.param(550_000, ["0", "1", "1", "2"], marks=pytest.mark.slow)],
    ids=["while packing", "while cropping"],
)
def test_a_full_disk_is_said_plainly_and_the_run_continues_once_there_is_room(tmp_path, free, begun):
    run = python(PRELUDE + FILLS, tmp_path, 2**22 - free, prefix=with_small_disk(tmp_path / "disk", "4m"))
    printed = run.communicate()[1]
    assert run.returncode == 0, printed
    assert f"Error: The disk of {tmp_path}/disk/store" in printed
    assert "Traceback" not in printed
    assert started(tmp_path) == begun


@pytest.mark.slow
def test_the_disk_may_fill_within_hdf5s_own_records(tmp_path):
    run = python(PRELUDE + SQUEEZES, tmp_path, prefix=with_small_disk(tmp_path, "1m"))
    message = f"The disk of {tmp_path} is full. Free some space and run the same command to continue.\n"
    assert run.communicate()[1] == message * 13
    assert run.returncode == 0
