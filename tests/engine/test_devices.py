import os
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import pytest

from fakeline.pipeline.core.gpus import Gpu
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.scheduling import claim, run_on_devices, slots, usable_gpus
from fakeline.pipeline.store.entry import StoreEntry

GPUS = [Gpu(f"cuda:{n}", uuid=f"card{n}") for n in range(3)]


@pytest.mark.parametrize(
    ("device", "per_device", "miniature", "expected"),
    [
        ("auto", None, False, ["cuda:0", "cuda:1", "cuda:2"]),
        ("cuda", 2, False, ["cuda:0", "cuda:1", "cuda:2"] * 2),
        ("auto", None, True, ["cuda:0", "cuda:1", "cuda:2"] * 4),
        ("cuda:1", None, False, ["cuda:1"]),
        ("cpu", None, False, ["cpu"]),
        ("cpu", None, True, ["cpu"] * 24),
    ],
)
def test_every_visible_gpu_gets_a_run_before_any_gets_two(device, per_device, miniature, expected):
    gpus = [gpu for gpu in GPUS if device in ("auto", "cuda", gpu.device)]
    found = slots(Hardware(device=device), per_device, miniature, gpus, cores=24)
    assert [slot.hardware.device for slot in found] == expected
    assert sum(slot.threads + (slot.hardware.workers or 0) for slot in found) <= 24


def test_a_card_that_an_experiment_holds_is_not_tried(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "fakeline.pipeline.engine.devices.scheduling.survey", lambda _, in_use: asked.append(in_use) or []
    )
    with claim(slots(Hardware(), None, False, GPUS, cores=8), tmp_path):
        usable_gpus(Hardware(), False, tmp_path)
    usable_gpus(Hardware(), False, tmp_path)
    assert asked == [{"card0"}, set()]


def test_experiments_take_different_gpus_and_wait_when_all_are_held(tmp_path, capsys):
    places = slots(Hardware(), None, False, GPUS[:2], cores=8)

    def latecomer():
        with claim(places, tmp_path) as slot:
            return slot.hardware.device

    with ThreadPoolExecutor(1) as pool, claim(places, tmp_path) as first:
        with claim(places, tmp_path) as second:
            third = pool.submit(latecomer)
            assert not wait([third], timeout=0.5).done
        assert [first.hardware.device, second.hardware.device, third.result()] == [
            "cuda:0",
            "cuda:1",
            "cuda:1",
        ]
    assert "Waiting for a GPU" in capsys.readouterr().err


@dataclass
class Meeting:
    """Ends only once two works have begun."""

    entry: StoreEntry

    def do(self, hardware):
        if not self.entry.sealed:
            self.entry.folder.mkdir()
            (self.entry.folder / str(os.getpid())).touch()
            deadline = time.monotonic() + 120
            while len(list(self.entry.folder.parent.glob("*/"))) < 2 and time.monotonic() < deadline:
                time.sleep(0.05)
            self.entry.seal()


@pytest.mark.slow
def test_works_run_side_by_side_and_each_once(tmp_path):
    works = [Meeting(StoreEntry(tmp_path / str(number))) for number in range(5)]
    run_on_devices(works, Hardware(device="cpu"), 2, miniature=True, alone=False, store=tmp_path)
    workers = [file.name for work in works for file in work.entry.files]
    assert (len(workers), len(set(workers))) == (5, 2)
