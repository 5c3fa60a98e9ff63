import os
import shutil
import zlib

import numpy as np
import pandas as pd
import pytest

from fakeline.pipeline.core.errors import DamageError, InputError
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.shards.store import CropStore
from fakeline.pipeline.shards.verify import check_folder, check_store
from tests.shards.jobs import image, jobs_in, started


class Made:
    """A workspace's store with two parts, and an output that links them."""

    def __init__(self, folder, pool):
        self.folder, self.pool = folder, pool
        self.store, self.out = folder / "store", folder / "out"
        self.run()
        self.part = self.out / self.index["shard"][0]

    def run(self):
        (self.folder / "log").write_text("")
        shutil.rmtree(self.out, ignore_errors=True)
        recipe = self.store / "crops/own/recipe"
        made = CropStore(recipe / "shards", 1).complete(jobs_in(self.folder, [3, 2], 30), "test", self.pool)
        dataset = ShardIndex.join(pd.DataFrame({"key": ["0", "1"], "hash": "h"}), *made)
        dataset.link_shards(recipe, self.out)
        dataset.write(self.out)
        self.index = dataset.index
        return started(self.folder)

    def flip_a_pixel(self):
        """As a failing disk does it: the file's size and time stay."""
        before, data = self.part.stat(), bytearray(self.part.read_bytes())
        data[data.index(ShardReader(self.out, "320").read_bytes(self.index["shard"][0], 1)) + 1000] ^= 1
        self.part.write_bytes(data)
        os.utime(self.part, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def made(tmp_path, pool):
    return Made(tmp_path, pool)


def test_whole_data_has_no_problem_and_zlibs_checksums(made):
    assert check_folder(made.out) == check_store(made.store, repair=True) == []
    assert not (made.store / "retry").exists()
    tiff = ShardReader(made.out, "320").read_bytes(made.index["shard"][0], 0)
    assert zlib.crc32(tiff) == made.index["crc_320"][0]


def test_one_altered_bit_is_named_when_its_image_is_read(made):
    made.flip_a_pixel()
    reader = ShardReader(made.out, "320")
    assert np.array_equal(reader.read(made.index["shard"][0], 0), image("0", 0, 30))
    with pytest.raises(DamageError, match=f"{made.part.name} is damaged: the 320 image of row 1"):
        reader.read(made.index["shard"][0], 1)


def test_verify_finds_it_and_the_next_run_makes_that_part_again(made):
    whole, cached = made.part.read_bytes(), made.folder / "dvc-cache"
    os.link(made.part, cached)
    made.flip_a_pixel()
    damaged = cached.read_bytes()
    for [problem] in (check_folder(made.out), check_store(made.store), check_store(made.store, repair=True)):
        assert f"{made.part.name} is damaged" in problem
    assert (made.store / "retry/own").read_text()
    assert made.run() == ["0"]
    assert check_folder(made.out) == check_store(made.store) == []
    assert cached.read_bytes() == damaged  # nothing wrote through the link
    assert (made.out / made.index["shard"][0]).read_bytes() != whole  # or DVC would put its copy back


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_truncated_part_is_named_and_rebuilt_unasked(made, kept, capsys):
    os.truncate(made.part, int(kept * made.part.stat().st_size))
    assert made.run() == ["0"]
    assert f"{made.part.name} is damaged" in capsys.readouterr().err
    assert check_folder(made.out) == []


def test_a_damaged_copy_is_replaced_from_the_store_under_other_bytes(made):
    whole = made.part.read_bytes()
    made.part.unlink()
    made.part.write_bytes(whole[:-1])
    assert check_store(made.store) == []
    assert len(check_store(made.store, repair=True, outputs=[made.out])) == 1
    assert made.run() == []
    assert check_folder(made.out) == []
    assert (made.out / made.index["shard"][0]).read_bytes() != whole


def test_a_missing_part_a_swapped_part_and_an_altered_index_are_named(made):
    other = made.out / made.index["shard"].iloc[-1]
    made.part.replace(other)
    problems = " ".join(check_folder(made.out))
    assert f"{made.part.name} is damaged: it is missing" in problems
    assert f"{other.name} is damaged: its 320 images are not those that the index names" in problems
    whole = (made.out / "index.parquet").read_bytes()
    for old in (made.index["crc_320"].to_numpy().tobytes(), b"mouth_l_y"):
        (made.out / "index.parquet").write_bytes(whole.replace(old, b"?" + old[1:]))
        [problem] = check_folder(made.out)
        assert "index.parquet cannot be read" in problem


@pytest.mark.parametrize(
    "spoil", [lambda data: b"", lambda data: data[:-9], lambda data: bytes(99) + data[99:]]
)
def test_a_damaged_spool_is_made_again(tmp_path, pool, spoil):
    store = CropStore(tmp_path)
    with pytest.raises(InputError, match="stopped"):
        store.complete(jobs_in(tmp_path, [2, 1], job1="stop"), "test", pool)
    (store.spools / "0").write_bytes(spoil((store.spools / "0").read_bytes()))
    shard = store.complete(jobs_in(tmp_path, [2, 1]), "test", pool)[1]["shard"][0]
    assert started(tmp_path) == ["0", "1", "0", "1"]
    assert np.array_equal(ShardReader(tmp_path, "320").read(shard, 0), image("0", 0))
