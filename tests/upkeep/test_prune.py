"""What is claimed and what goes, on a store and a git repository made by hand."""

import hashlib
import json
import os
import subprocess

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.store.disk import bytes_freed_by, disk_usage
from fakeline.pipeline.store.locks import exclusive_lock, in_use, shared_lock
from fakeline.upkeep.in_use import UsedWork
from fakeline.upkeep.prune import delete, find_leftovers, find_unused
from tests.datasets.trees import put


class Home:
    def __init__(self, folder):
        self.folder, self.store = folder, folder / "cache/store"
        put(self.store, *(f"runs/{key}/weights.safetensors" for key in "abc"))
        self.git("init", "--initial-branch", "main")

    def git(self, *arguments):
        identity = "-c", "user.name=Fakeline tests", "-c", "user.email=tests@example.invalid"
        subprocess.run(["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True)

    def cache(self, value, suffix=""):
        content = json.dumps(value).encode()
        md5 = hashlib.md5(content).hexdigest() + suffix
        put(self.folder / ".dvc/cache/files/md5", f"{md5[:2]}/{md5[2:]}", content=content)
        return md5

    def commit(self, key):
        """A version whose one run has this key."""
        md5 = self.cache([{"md5": self.cache({"key": key}), "relpath": "run/provenance.json"}], ".dir")
        lock = {"stages": {"train@fmsi": {"outs": [{"path": "cache/train/fmsi", "md5": md5}]}}}
        (self.folder / "dvc.lock").write_text(json.dumps(lock))
        self.git("add", "dvc.lock")
        self.git("commit", "--message", key)
        return self.folder / ".dvc/cache/files/md5" / md5[:2] / md5[2:]

    def prune(self):
        claims = UsedWork()
        claims.add_versions(self.folder)
        delete(find_unused(self.store, claims) + find_leftovers(self.store))
        return "".join(sorted(path.name for path in self.store.glob("runs/*")))


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.mark.parametrize(
    ("ref", "left"),
    [
        ("refs/heads/other", "ab"),
        ("refs/tags/paper/v1", "ab"),
        ("refs/exps/0f/123abc/bold-idea", "ab"),
        ("refs/exps/celery/stash", "abc"),
        ("refs/exps/celery/failed", "abc"),
        ("refs/remotes/origin/main", "b"),
    ],
)
def test_the_versions_that_keep_a_run(home, ref, left):
    home.commit("a")
    home.git("update-ref", ref, "HEAD")
    home.commit("b")
    assert home.prune() == left


def test_an_uncommitted_output_keeps_its_run(home):
    put(home.folder, "cache/train/fmsi/run/provenance.json", content=b'{"key": "c"}')
    assert home.prune() == "c"


def test_a_version_that_cannot_be_read_keeps_every_run(home):
    home.commit("a").unlink()
    home.git("tag", "old")
    home.commit("b")
    assert home.prune() == "abc"


def test_an_experiment_in_a_temporary_copy_keeps_everything_but_leftovers(home):
    (home.folder / ".dvc/tmp/exps/standalone/tmp1").mkdir(parents=True)
    put(home.store, "runs/d.damaged-0a1b2c/seal.json", f"crops/own/r/shards/.spools/.{'0' * 32}.tmp")
    assert home.prune() == "abc"
    assert not [*home.store.glob("crops/own/r/shards/.spools/*")]


def test_stages_share_the_store_and_deleting_needs_it_alone(tmp_path):
    with shared_lock(tmp_path), shared_lock(tmp_path):
        assert in_use(tmp_path)
        with pytest.raises(InputError, match="nothing was changed"), exclusive_lock(tmp_path):
            pass
    assert not in_use(tmp_path)


def test_only_a_files_last_link_frees_it(tmp_path):
    for name, length in (("store/alone", 1), ("store/twice", 10), ("store/cached", 100)):
        put(tmp_path, name, content=bytes(length))
    os.link(tmp_path / "store/twice", tmp_path / "store/again")
    os.link(tmp_path / "store/cached", tmp_path / "dvc")
    assert (disk_usage(tmp_path / "store"), bytes_freed_by([tmp_path / "store"])) == (111, 11)
