import pytest
import torch
from safetensors.torch import load_file, save_file

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.engine.weights import load_weights, save_weights
from fakeline.pipeline.store import formats
from tests.shards.processes import python, with_small_disk

KERNEL = torch.arange(24.0).view(1, 2, 3, 4).to(memory_format=torch.channels_last)
TENSORS = {"kernel": KERNEL, "tied": KERNEL, "count": torch.tensor(3), "half": KERNEL.bfloat16()}


@pytest.fixture
def path(tmp_path):
    save_weights(tmp_path / "weights.safetensors", TENSORS, {"name": "größe", "options": {"n": 4}})
    return tmp_path / "weights.safetensors"


def test_weights_come_back_and_open_with_safetensors_alone(path):
    tensors, about = load_weights(path)
    assert about == {"name": "größe", "options": {"n": 4}}
    torch.testing.assert_close([tensors, load_file(path)], [TENSORS, TENSORS])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1] + b"!"), "checksum"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b'n\\": 4', b'n\\": 6')), "checksum"),
        (lambda path: torch.save(TENSORS, path), "not a safetensors"),
        (lambda path: save_file({"a": torch.ones(1)}, path), "not a Fakeline weights"),
        (lambda path: path.unlink(), "cannot be read"),
    ],
)
def test_bad_files_are_named(path, spoil, message):
    spoil(path)
    with pytest.raises(InputError, match=f"{path.name}.*{message}"):
        load_weights(path)


def test_a_newer_format_is_refused(path, monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(formats.VERSIONS, "weights", 99)
        save_weights(path, TENSORS, {})
    with pytest.raises(InputError, match="fakeline-weights/99"):
        load_weights(path)


@pytest.mark.slow
def test_a_full_disk_is_named_and_leaves_the_last_checkpoint_whole(tmp_path):
    program = """
import os, sys, torch
from pathlib import Path
from fakeline.pipeline.core.console import exit_on_input_error
from fakeline.pipeline.engine.weights import load_weights, save_weights
path = Path(sys.argv[1], "checkpoint.safetensors")
save_weights(path, {"x": torch.zeros(100_000)}, {"step": 1})
with exit_on_input_error():
    try:
        save_weights(path, {"x": torch.ones(100_000)}, {"step": 2})
    finally:
        print(load_weights(path)[1], os.listdir(path.parent), file=sys.stderr)
"""
    disk = tmp_path / "disk"
    said = python(program, disk, prefix=with_small_disk(disk, "600k")).communicate()[1]
    assert "{'step': 1} ['checkpoint.safetensors']" in said
    assert f"The disk of {disk} is full" in said
