"""Jobs that workers can import: random images, and the ways in which a video can go wrong."""

import ctypes
import errno
import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fakeline.pipeline.core.errors import InputError, VideoError
from fakeline.pipeline.core.guard import reset_stall_timer
from fakeline.pipeline.shards.spool import VideoResult


def image(key, frame, side=None):
    random = np.random.default_rng([int(key), frame])
    return random.integers(0, 256, (side, side, 3) if side else (*random.integers(1, 40, 2), 3), np.uint8)


def go_wrong(fault):
    if fault == "crash":
        ctypes.string_at(0)
    elif fault == "hang":
        ctypes.PyDLL(None).sleep(600)  # in C, holding the GIL
    elif fault == "slow":
        for _ in range(15):
            time.sleep(0.1)
            reset_stall_timer()
    elif fault == "memory":
        hoard = []
        for _ in range(120):
            hoard.append(np.ones(5 * 2**20, np.uint8))
            reset_stall_timer()
        time.sleep(5)
    elif fault:
        raise {
            "bad": VideoError("damaged", "broken"),
            "io": OSError(errno.EIO, "Input/output error"),
            "gone": FileNotFoundError(),
            "stop": InputError("stopped"),
        }[fault]


@dataclass(frozen=True)
class RandomJob:
    key: str
    work: int  # crops
    log: Path
    fault: str = ""
    side: int | None = None
    expected_bytes: int = 0
    face: tuple = ()  # more columns and their values

    def run(self, spool):
        with self.log.open("a") as file:
            print(self.key, os.getpid(), file=file)
        go_wrong(self.fault)
        columns = {"track": 0, "faces": 1, "width": 1, "height": 1, "subject": True, **dict(self.face)}
        crops = [
            {"frame": frame, "images": {"320": spool.add(image(self.key, frame, self.side))}} | columns
            for frame in range(self.work)
        ]
        return VideoResult(frames=self.work, crops=crops)


def jobs_in(folder, sizes, side=None, **faults):
    return [
        RandomJob(str(n), size, folder / "log", faults.get(f"job{n}", ""), side)
        for n, size in enumerate(sizes)
    ]


def started(folder):
    """The keys of the jobs that were begun, in order."""
    return (folder / "log").read_text().split()[::2]
