"""Which lines of the project each stage executes, by watching it run. It is run like `record`."""

import sys
import threading
from collections import defaultdict
from pathlib import Path

from fakeline.pipeline.core.files import write_json
from fakeline.pipeline.core.workers import Pool
from tests.golden.record import run_stages
from tests.support import CHECKOUT

LIBRARY = f"{CHECKOUT}/fakeline/"
executed = defaultdict(lambda: defaultdict(set))
stages = []


def on_call(frame, *_):
    return on_line if frame.f_code.co_filename.startswith(LIBRARY) else None


def on_line(frame, event, _):
    if event == "line" and stages and frame.f_code.co_name != "<module>":
        executed[stages[-1]][frame.f_code.co_filename.removeprefix(LIBRARY)].add(frame.f_lineno)
    return on_line


def run_here(pool, calls):
    """In place of the workers, which are not traced."""
    yield from enumerate(call() for call in calls)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    Pool.run = run_here
    threading.settrace(on_call)
    sys.settrace(on_call)
    run_stages(folder, stages.append)
    sys.settrace(None)
    lines = {stage: {file: sorted(n) for file, n in files.items()} for stage, files in executed.items()}
    write_json(folder / "goldens.json", lines)
