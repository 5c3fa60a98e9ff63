"""Interrupting DVC at chosen moments."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

from fakeline.pipeline.core.files import file_digest
from tests.shards.processes import is_running, wait_for

TIMES = ("Time (ms)", "Seconds")


class Kill(NamedTuple):
    stages: tuple[str, ...]  # it strikes in the first of these that runs
    moment: float | Callable[[], object]  # seconds after that began, or a condition to wait for
    signal: int
    whole_group: bool  # as a terminal or a scheduler does; otherwise DVC alone
    command: tuple[str, ...] = ("dvc", "repro")


def interrupt(workspace, kill, says=""):
    """Returns the stage that was running, or None if DVC finished first. No process may stay behind."""
    run = workspace.start(*kill.command)
    running, struck, lines = [None], [], []

    def strike():
        if callable(kill.moment):
            wait_for(kill.moment, 300)
        struck.append(running[0])
        with suppress(ProcessLookupError):
            (os.killpg if kill.whole_group else os.kill)(run.pid, kill.signal)

    def read():
        for line in run.stdout:
            lines.append(line)
            if line.startswith("Running stage"):
                running[0] = line.split("'")[1]
                if running[0] in kill.stages and timer.ident is None:
                    timer.start()

    timer, reader = (
        threading.Timer(0 if callable(kill.moment) else kill.moment, strike),
        threading.Thread(target=read, daemon=True),
    )
    reader.start()
    try:
        run.wait(1800)
        timer.cancel()
        wait_for(lambda: not strays(workspace), 30)
    finally:
        for process in strays(workspace):
            process.kill()
    reader.join()
    assert struck or run.returncode == 0, "".join(lines)
    assert says in "".join(lines)
    return struck[0] if struck and run.returncode else None


def strays(workspace):
    processes = psutil.process_iter(["cwd"])
    return [p for p in processes if (p.info["cwd"] or "").startswith(str(workspace.folder)) and is_running(p)]


def outcome(workspace):
    """The crops, the weights and our cells of every table, timings aside."""
    folder = workspace.folder
    tables = {path.stem: workspace.sheet(path.stem) for path in folder.glob("results/tables/*.csv")}
    return {
        "crops": {
            path.parent.name: workspace.table(path).drop(columns=["shard", "row"]).to_csv()
            for path in folder.glob("cache/shard/*/index.parquet")
        },
        "weights": {path.parent.name: file_digest(path) for path in folder.glob("cache/train/*/*/weights*")},
        "tables": {
            name: rows[[column for column in rows if not any(time in column for time in TIMES)]].to_csv()
            for name, rows in tables.items()
        },
    }
