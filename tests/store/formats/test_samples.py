"""Files that the first release wrote, which every later one must open. Never write them again.

They come from six plain images, one for each split and class, of the colour (10 n, 100, 200) in the order
of IDS, each given the same made-up face.
"""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
import torch

from fakeline.pipeline.core.errors import DamageError, InputError
from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.engine.weights import load_network, load_weights, save_weights
from fakeline.pipeline.engine.weights_header import read_about
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.shards.verify import check_folder
from fakeline.pipeline.store.formats import VERSIONS
from fakeline.pipeline.store.parquet import read_table

V1 = Path(__file__).with_name("v1")
IDS = [f"{split}/{kind}/{split}{kind}.png" for split in ("train", "val", "test") for kind in ("real", "fake")]
TABLES = {
    "catalog": ("catalog.parquet", "label", [0, 1] * 3),
    "frames": ("frames.parquet", "packets", [1] * 6),
    "index": ("faces/index.parquet", "x1", [44] * 6),
    "videos": ("faces/videos.parquet", "status", ["ok"] * 6),
    "sample": ("sample.parquet", "split", ["train", "train", "val", "val", "test", "test"]),
    "scores": ("scores.parquet", "score", [0.25, 0.75]),
}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(V1, tmp_path / "v1")


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_opens_whole(kind):
    name, column, values = TABLES[kind]
    rows = read_table(V1 / name, kind)
    assert list(rows) == pq.read_schema(V1 / name).names
    assert rows.set_index("id").loc[IDS[-len(rows) :], column].tolist() == values


@pytest.mark.parametrize(("view", "side"), [("320", 320), ("224", 224), ("scene", 640)])
def test_the_shard_folder_opens_whole(view, side):
    index = ShardIndex.read(V1 / "faces").index.set_index("id")
    for n, crop in enumerate(index.loc[IDS].itertuples()):
        image = ShardReader(V1 / "faces", view).read(crop.shard, crop.row)
        assert image.shape == (side, side, 3)
        assert (image == (10 * n, 100, 200)).all()


def test_its_images_are_checked_too(copy):
    assert check_folder(copy / "faces") == []
    [part] = copy.glob("faces/shards/*.h5")
    with h5py.File(part, "r+") as file:
        file["224/bytes"][20] ^= 1
    with pytest.raises(DamageError, match="224 image of row 0"):
        ShardReader(part.parent, "224").read(part.name, 0)


def test_the_weights_open_whole():
    tensors, about = load_weights(V1 / "weights.safetensors")
    assert {name: t.tolist() for name, t in tensors.items()} == {"weight": [[0, 1, 2], [3, 4, 5]], "count": 3}
    assert about == {"model": "famdnet", "options": {"n_filters": 4, "scaled": False}}
    assert read_about(V1 / "weights.safetensors") == about


@pytest.mark.parametrize("name", ["famdnet", "famdnet-without-fusion", "fmsi"])
def test_trained_networks_give_the_scores_that_they_gave(name, tmp_path):
    """The code that wrote these briefly trained miniatures also gave the logits."""
    noise = np.random.default_rng(0).random((3, 3, 8, 8), np.float32)
    images = torch.nn.functional.interpolate(torch.from_numpy(noise), 64)
    expected = read_json(V1 / "networks/logits.json")[name]
    network, about = load_network(V1 / f"networks/{name}.safetensors")
    assert network(images).tolist() == pytest.approx(expected, abs=2e-5)
    save_weights(again := tmp_path / "weights.safetensors", network.state_dict(), about)
    assert torch.equal(load_network(again)[0](images), network(images))


def newer(kind):
    return f"fakeline-{kind}/{VERSIONS[kind] + 1}"


@pytest.mark.parametrize("kind", TABLES)
def test_a_newer_table_is_refused_by_name(copy, kind):
    path = copy / TABLES[kind][0]
    pq.write_table(pq.read_table(path).replace_schema_metadata({"format": newer(kind)}), path)
    with pytest.raises(InputError, match=f"{path.name} has format {newer(kind)}"):
        read_table(path, kind)


def test_a_newer_shard_and_newer_weights_are_refused_by_name(copy):
    [part], weights = copy.glob("faces/shards/*.h5"), copy / "weights.safetensors"
    with h5py.File(part, "r+") as file:
        file.attrs["format"] = newer("shard")
    with pytest.raises(InputError, match=f"has format {newer('shard')}") as refusal:
        ShardReader(part.parent, "320").read(part.name, 0)
    assert not isinstance(refusal.value, DamageError)  # or it would be set aside
    weights.write_bytes(weights.read_bytes().replace(b"fakeline-weights/1", newer("weights").encode()))
    with pytest.raises(InputError, match=f"has format {newer('weights')}"):
        load_weights(weights)
