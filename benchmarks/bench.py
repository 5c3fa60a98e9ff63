"""What the benchmarks share: their inputs, timing a whole process, and a row of results."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from fakeline.pipeline.faces.choice import DetectorChoice

PROGRAMS = Path(sys.executable).parent
FAILED = "**FAILED**"  # in a row's note, where a check did not hold


class Row(NamedTuple):
    work: str
    ours: str
    beside: str = ""
    theirs: str = ""
    result: str = ""
    note: str = ""


class Timing(NamedTuple):
    seconds: float
    memory: int  # the most bytes that any one of its processes held
    lines: list[tuple[float, str]]  # its output, each line with its time

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.memory / 1e9:.1f} GB"


@dataclass(frozen=True)
class Bench:
    videos: Path
    detector: DetectorChoice
    landmarks: Path
    folder: Path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            yield Path(folder)

    def weights(self, option: str = "--weights") -> list[object]:
        return [option, self.detector.weights] if self.detector.weights else []


def timed(command: Sequence[object], cwd: Path | None = None) -> Timing:
    """One whole process, start-up and writing included."""
    environment = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # some containers set it; the libraries come compiled
    start, peak = time.perf_counter(), [0]
    process = psutil.Popen(
        [*map(str, command)],
        cwd=cwd,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )

    def watch() -> None:
        while process.returncode is None:
            with suppress(psutil.Error):
                peak.append(
                    max(each.memory_info().rss for each in (process, *process.children(recursive=True)))
                )
            time.sleep(0.25)

    threading.Thread(target=watch, daemon=True).start()
    lines = [(time.perf_counter() - start, line.rstrip()) for line in process.stdout]
    if process.wait():
        raise RuntimeError("\n".join([f"{command} failed:", *(line for _, line in lines[-20:])]))
    return Timing(time.perf_counter() - start, max(peak), lines)


def in_turn(*contenders: Callable[[], float], rounds: int = 3) -> list[float]:
    """Each one's median. They take turns, so that a machine whose speed drifts favours none."""
    results = [[contender() for contender in contenders] for _ in range(rounds)]
    return [median(column) for column in zip(*results, strict=True)]


def speeds(work: str, ours: float, beside: str, theirs: float, target: float, note: str = "") -> Row:
    """Two rates in images a second."""
    return Row(
        work, f"{ours:,.0f} images/s", beside, f"{theirs:,.0f} images/s", _lead(ours / theirs, target), note
    )


def race(work: str, ours: float, beside: str, theirs: float, target: float = 0, note: str = "") -> Row:
    """Two times in seconds. `target` is how many times as fast we mean to be."""
    return Row(work, f"{ours:.1f} s", beside, f"{theirs:.1f} s", _lead(theirs / ours, target), note)


def _lead(ratio: float, target: float) -> str:
    return f"{ratio:.2f}× as fast" + verdict(f"{target:g}×", ratio >= target) * bool(target)


def verdict(target: str, met: bool) -> str:
    return f"; target {target}: {'met' if met else '**missed**'}"
