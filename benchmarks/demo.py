"""The demo from nothing, stage by stage, and the commands on its results."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from .bench import Bench, Row, timed, verdict

COMMANDS = ["--version", "--help", "status", "tables", "verify", "prune"] + [
    f"inspect {stage}" for stage in ("align", "shard", "evaluate")
]


def whole_demo(bench: Bench) -> Iterator[Row]:
    with bench.scratch() as folder:
        timed(["fakeline", "init", folder])
        first = timed(["dvc", "repro"], folder)
        starts = [
            (time, found[1])
            for time, line in first.lines
            if (found := re.match(r"Running stage '(\w+)", line))
        ]
        stages: Counter[str] = Counter()
        for (start, stage), (end, _) in pairwise([*starts, (first.seconds, "")]):
            stages[stage] += round(end - start)
        by_stage = ", ".join(f"{stage} {seconds}" for stage, seconds in stages.items())
        yield Row(
            "The demo",
            f"{first.seconds:.0f} s",
            result=verdict("600 s", first.seconds < 600)[2:],
            note=by_stage,
        )
        again = timed(["dvc", "repro"], folder).seconds
        yield Row("The demo again", f"{again:.1f} s", result=verdict("15 s", again < 15)[2:])
        shards, videos = (
            _disk(folder.glob(pattern)) for pattern in ("cache/shard/**/*", "cache/store/demo/**/*")
        )
        runs, whole = _disk(folder.glob("cache/store/runs/**/*")), _disk(folder.rglob("*")) - videos
        result = f"{whole / shards:.2f}× their size" + verdict("1.15×", whole <= 1.15 * shards)
        note = f"without the synthetic videos; 36 runs' weights are {runs / 1e6:.0f} MB of it"
        yield Row(
            "Disk, with DVC's cache",
            f"{whole / 1e6:.0f} MB",
            "the shards",
            f"{shards / 1e6:.0f} MB",
            result,
            note,
        )
        for command in COMMANDS:
            yield Row(
                f"`fakeline {command}`", f"{timed(['fakeline', *command.split()], folder).seconds:.2f} s"
            )


def _disk(paths: Iterable[Path]) -> int:
    return sum({(status := path.stat()).st_ino: status.st_size for path in paths if path.is_file()}.values())
