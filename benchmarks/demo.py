"""The demo from nothing, stage by stage, and the commands on its results."""

from collections.abc import Iterator

from .bench import Bench, Row, timed, verdict
from .workspace import by_stage, disk, new_workspace

COMMANDS = ["--version", "--help", "status", "tables", "verify", "prune"] + [
    f"inspect {stage}" for stage in ("align", "shard", "evaluate")
]


def whole_demo(bench: Bench) -> Iterator[Row]:
    with bench.scratch() as folder:
        workspace = new_workspace(folder, {})
        first = timed(["dvc", "repro"], workspace)
        result = verdict("600 s", first.seconds < 600)[2:]
        yield Row("The demo", f"{first.seconds:.0f} s", result=result, note=by_stage(first))
        again = timed(["dvc", "repro"], workspace).seconds
        yield Row("The demo again", f"{again:.1f} s", result=verdict("15 s", again < 15)[2:])
        yield disk(workspace)
        for command in COMMANDS:
            seconds = timed(["fakeline", *command.split()], workspace).seconds
            yield Row(f"`fakeline {command}`", f"{seconds:.1f} s")
