"""The locks, with `flock` and on file systems that refuse it or grant it to everybody."""

import errno
import fcntl
from time import sleep
from types import SimpleNamespace

import pytest
from filelock import Timeout

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.scheduling import Slot, claim
from fakeline.pipeline.store import locks
from fakeline.pipeline.store.dvc_config import fit_to_machine
from tests.e2e.workspace import Workspace
from tests.shards.processes import python, wait_for


def refuse(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")


@pytest.fixture(params=[fcntl.flock, refuse, lambda *_: None], ids=["flock", "refused", "ignored"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", request.param)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.6)
    return tmp_path / "store"


def test_stages_share_the_store_and_keep_deletion_out(store):
    with locks.shared_lock(store), locks.shared_lock(store):
        assert locks.in_use(store)
        with pytest.raises(InputError, match="A running stage uses"), locks.exclusive_lock(store):
            pass
    assert not locks.in_use(store)
    with locks.exclusive_lock(store):
        assert locks.in_use(store)


def test_one_holds_a_piece_of_work_at_a_time(store):
    with locks.file_lock(store / "a.lock"), pytest.raises(Timeout):
        locks.file_lock(store / "a.lock", blocking=False).acquire()
    with locks.file_lock(store / "a.lock", blocking=False) as lock:
        assert lock.is_locked


HOLDER = """
import socket, sys, time
from pathlib import Path
socket.gethostname = lambda: "another-node"
from fakeline.pipeline.store import locks
locks.has_flock, locks.LEASE_SECONDS, store = lambda _: False, 0.6, Path(sys.argv[1])
with locks.shared_lock(store), locks.file_lock(store / "a.lock"), locks.file_lock(store / "gpus/card.lock"):
    (store / "held").touch()
    time.sleep(60)
"""


def test_without_flock_the_locks_of_a_job_killed_on_another_node_lapse(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.6)
    with python(HOLDER, tmp_path) as holder:
        wait_for((tmp_path / "held").exists)
        holder.kill()
    with locks.exclusive_lock(tmp_path), locks.file_lock(tmp_path / "a.lock").acquire(timeout=20) as lock:
        assert lock.is_locked
    polls = iter(range(50))
    monkeypatch.setattr(
        "fakeline.pipeline.engine.devices.scheduling.time",
        SimpleNamespace(sleep=lambda _: (next(polls), sleep(0.1))),
    )
    with claim([Slot(Hardware(), 1, "card")], tmp_path) as slot:
        assert slot.lock == "card"


def test_under_slurm_dvcs_hashes_are_kept_where_every_node_finds_them(tmp_path, monkeypatch):
    monkeypatch.delenv("DVC_SITE_CACHE_DIR", raising=False)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    workspace = Workspace(tmp_path / "study", {})
    assert f"site_cache_dir: {workspace.folder}/.dvc/tmp/site" in workspace.run("dvc", "doctor")
    assert fit_to_machine(workspace.folder) == []
