import numpy as np
import pandas as pd
import pytest
import torch
from torch.utils.data import DataLoader

import fakeline
from pipeline.shards.dataset import Dataset
from tests.training.support import store

IMAGES = np.random.default_rng(0).integers(0, 256, (6, 8, 8, 3), np.uint8)
LABELS = [0, 1, 1, 0, 1, 0]


def shard_folder(folder, view="224", drop=(), **columns):
    rows = store(folder, view, IMAGES, LABELS, **columns).rows
    Dataset(pd.DataFrame({"id": rows["id"]}), rows.drop(columns=list(drop))).write(folder)
    return folder


@pytest.mark.parametrize("start", ["fork", "forkserver", pytest.param("spawn", marks=pytest.mark.slow)])
def test_workers_load_the_stored_pixels(tmp_path, start):
    dataset = fakeline.ShardDataset(shard_folder(tmp_path))
    dataset[0]  # a reader that is already in use must survive the fork
    batches = DataLoader(dataset, 2, num_workers=2, multiprocessing_context=start)
    images, labels = map(torch.cat, zip(*batches, strict=True))
    assert images.dtype == torch.float32
    np.testing.assert_allclose(images.numpy(), IMAGES.transpose(0, 3, 1, 2) / 255, atol=1e-6)
    assert labels.tolist() == LABELS


def test_bytes_are_the_stored_ones(tmp_path):
    [(images, _)] = DataLoader(fakeline.ShardDataset(shard_folder(tmp_path), dtype=torch.uint8), 6)
    np.testing.assert_array_equal(images.numpy(), IMAGES.transpose(0, 3, 1, 2), strict=True)


def test_a_loader_takes_a_subclass_s_own_items(tmp_path):
    class Inverted(fakeline.ShardDataset):
        def __getitem__(self, position):
            return 1 - super().__getitem__(position)[1]

    [labels] = DataLoader(Inverted(shard_folder(tmp_path)), 6)
    assert labels.tolist() == [1, 0, 0, 1, 0, 1]


def test_where_and_transform(tmp_path):
    wanted = "test"  # noqa: F841 (the query reads it)
    folder = shard_folder(tmp_path, split=["train"] * 4 + ["test"] * 2)
    dataset = fakeline.ShardDataset(folder, where="split == @wanted", transform=torch.sum)
    assert dataset.index["label"].tolist() == [label for _, label in dataset] == [1, 0]
    assert dataset[0][0].item() == pytest.approx(IMAGES[4].sum() / 255)


def test_scenes_without_labels(tmp_path):
    folder = shard_folder(tmp_path, "scene", drop=["label"], scene_x0=[1, None, None, 1, None, None])
    assert [label for _, label in fakeline.ShardDataset(folder, "scene")] == [-1, -1]


def test_mistakes_are_input_errors(tmp_path):
    with pytest.raises(fakeline.InputError, match="not a shard folder"):
        fakeline.ShardDataset(tmp_path)
    with pytest.raises(fakeline.InputError, match="320, 224, scene"):
        fakeline.ShardDataset(shard_folder(tmp_path), 256)
    with pytest.raises(fakeline.InputError, match="float32 or torch"):
        fakeline.ShardDataset(tmp_path, dtype=torch.float16)
