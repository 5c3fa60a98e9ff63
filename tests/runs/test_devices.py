import os
import time
from dataclasses import dataclass

import pytest

from pipeline.runs.devices import slots, spread
from pipeline.runs.entry import Entry
from pipeline.training.hardware import Hardware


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
    found = slots(Hardware(device=device), per_device, miniature, gpus=3, cores=24)
    assert [slot.hardware.device for slot in found] == expected
    assert sum(slot.threads or slot.hardware.workers for slot in found) <= 24


@dataclass
class Meeting:
    """Ends only once two works have begun."""

    entry: Entry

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
    works = [Meeting(Entry(tmp_path / str(number))) for number in range(5)]
    spread(works, Hardware(device="cpu"), 2, miniature=True, alone=False)
    workers = [file.name for work in works for file in work.entry.files]
    assert (len(workers), len(set(workers))) == (5, 2)
