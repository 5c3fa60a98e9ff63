"""`dvc repro` on clips of a real size, and then with 100,000 more videos."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from shutil import copyfile

import numpy as np
from ruamel.yaml import YAML

from fakeline.pipeline.store.parquet import read_table
from fakeline.pipeline.video.encode import write_video

from .bench import Bench, Row, Timing, timed, verdict
from .clips import headline_clips

VIDEOS = 100_000


def real_clips(bench: Bench) -> Iterator[Row]:
    """The labels are arbitrary and the networks miniatures, so only the times and sizes mean anything."""
    with bench.scratch() as folder:
        for number, clip in enumerate(sorted(headline_clips(bench).glob("*.mp4"))):
            place = folder / "own" / ("train", "val", "train", "test", "train")[number % 5]
            (place := place / ("real", "fake")[number // 5 % 2]).mkdir(parents=True, exist_ok=True)
            (place / clip.name).hardlink_to(clip)
        faces = {"detector": "retinaface", "weights": str(bench.detector.weights or "") or None}
        settings = {"profile": "demo", "tables": ["famdnet_t5"], "faces": faces}
        settings |= {"datasets": {"own": str(folder / "own")}, "train": {"epochs": 1}}
        workspace = new_workspace(folder, settings)
        first = timed(["dvc", "repro"], workspace)
        yield Row("FAMDnet's Table 5 from the 30 clips", f"{first.seconds:.0f} s", note=by_stage(first))
        yield disk(workspace)

        _add_videos(folder / "own/train/fake/blank")
        added = timed(["dvc", "repro"], workspace)
        listed = len(read_table(workspace / "cache/shard/own/videos.parquet", "videos"))
        yield Row(f"Adding videos, to {listed:,} in all", str(added), note=by_stage(added))
        again = timed(["dvc", "repro"], workspace)
        yield Row(
            "`dvc repro` with nothing to do", str(again), result=verdict("30 s", again.seconds < 30)[2:]
        )
        yield Row("`fakeline status`", str(timed(["fakeline", "status"], workspace)))


def new_workspace(folder: Path, settings: Mapping[str, object]) -> Path:
    timed(["fakeline", "init", workspace := folder / "workspace"])
    YAML().dump(YAML().load(workspace / "params.yaml") | dict(settings), workspace / "params.yaml")
    return workspace


def by_stage(repro: Timing) -> str:
    """Each stage's seconds, with DVC's work up to the next."""
    starts = [
        (time, found[1]) for time, line in repro.lines if (found := re.match(r"Running stage '(\w+)", line))
    ]
    stages: dict[str, float] = defaultdict(float)
    for (start, stage), (end, _) in pairwise([*starts, (repro.seconds, "")]):
        stages[stage] += end - start
    return ", ".join(f"{stage} {seconds:.0f}" for stage, seconds in stages.items())


def disk(workspace: Path) -> Row:
    """All but the demo's videos, which stand for a dataset."""
    shards, videos, runs, whole = (
        _bytes(workspace.glob(f"{folder}**/*"))
        for folder in ("cache/shard/", "cache/store/demo/", "cache/store/runs/", "")
    )
    whole -= videos
    result = f"{whole / shards:.3f}× their size" + verdict("1.15×", whole <= 1.15 * shards)
    sizes = (f"{size / 1e6:.0f} MB" for size in (whole, shards, runs))
    return Row(
        "Disk, with DVC's cache", next(sizes), "the shards", next(sizes), result, f"runs {next(sizes)}"
    )


def _bytes(paths: Iterable[Path]) -> int:
    return sum({(status := path.stat()).st_ino: status.st_size for path in paths if path.is_file()}.values())


def _add_videos(folder: Path) -> None:
    """Copies of one blank frame: each has its rows in every stage, but only one is decoded."""
    folder.mkdir()
    write_video(first := folder / "0.mp4", [np.zeros((16, 16, 3), np.uint8)], 25, options={})
    for number in range(1, VIDEOS):
        copyfile(first, folder / f"{number}.mp4")
