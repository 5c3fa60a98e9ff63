"""Damage that the tests on a whole workspace do not reach."""

import os

import torch

from fakeline.pipeline.core.files import link
from fakeline.pipeline.engine.weights import save_weights
from fakeline.pipeline.store.dvc_lock import DvcLock, md5_of
from fakeline.pipeline.store.entry import StoreEntry
from fakeline.upkeep.verify import check_workspace
from tests.datasets.trees import put


def test_repair_takes_an_earlier_experiments_damaged_run_out_of_dvcs_cache_too(tmp_path):
    entry = StoreEntry(put(tmp_path / "cache/store/runs/key", "weights", "curves"))
    entry.seal()
    (tmp_path / ".dvc").mkdir()
    cached = {file.name: DvcLock.read(tmp_path).cached(md5_of(file)) for file in entry.files}
    for name, path in cached.items():
        link(entry.folder / name, path)
    os.truncate(entry.folder / "weights", 3)
    assert check_workspace(tmp_path, repair=False) == [f"{entry.folder / 'weights'} is damaged or missing."]
    assert entry.sealed
    assert len(check_workspace(tmp_path, repair=True)) == 2
    assert (entry.sealed, cached["weights"].exists(), cached["curves"].exists()) == (False, False, True)
    assert check_workspace(tmp_path, repair=False) == []


def test_a_damaged_checkpoint_is_named(tmp_path):
    path = tmp_path / "cache/store/runs/key/checkpoint.safetensors"
    save_weights(path, {"weight": torch.ones(9)}, {})
    assert check_workspace(tmp_path, repair=True) == []
    path.write_bytes(path.read_bytes()[:-1] + b"\0")
    [problem] = check_workspace(tmp_path, repair=True)
    assert f"{path} is damaged" in problem
    assert not path.exists()
