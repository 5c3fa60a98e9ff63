"""Cropping a video or a folder tree that has no labels."""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..core.console import say
from ..core.errors import InputError
from ..core.files import digest, refuse_inside, sweep
from ..core.notes import first_few
from ..core.workers import STALL_SECONDS, Pool
from ..datasets.hashing import hash_files
from ..datasets.walk import walk
from ..shards.index import SHARDS, ShardIndex
from ..shards.space import estimate_bytes, may_fit
from ..shards.store import CropStore
from ..store.edits import same_code_check, watch_code
from ..store.parquet import kind_of_table, read_table
from ..video.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES, kind_of
from .crop import CropJob, CropSettings
from .proposal import count_frames
from .recipe import crop_recipes, recipe_in_use

CODE = "pipeline/preprocess/folder.py"
SMALLEST_FRAME = 500  # bytes; hardly any footage of faces is compressed further


def extract(
    source: Path,
    out: Path,
    settings: CropSettings,
    workers: int = -1,
    *,
    stall_seconds: float = STALL_SECONDS,
    scheduler: str | None = None,
    check_space: bool = True,
) -> ShardIndex:
    """Write the shard folder `out`. Videos that it already holds, with these settings, are not read again."""
    root, names = _find_videos(source, out)
    _refuse_to_overwrite(out)
    watch_code(CODE)
    recipes, store = crop_recipes(settings), CropStore(out / SHARDS)
    out.mkdir(parents=True, exist_ok=True)
    sweep(out)
    paths = [root / name for name in names]
    hashes = hash_files(paths, out / ".hashes")

    def keys_of(recipe: object) -> list[str]:
        return [
            digest(content or name, recipe, *settings.key_for(kind_of(name)))
            for name, content in zip(names, hashes, strict=True)
        ]

    keys = keys_of(recipe_in_use(recipes, lambda _: store, keys_of))
    jobs = [
        CropJob.of_file(key, path, settings, content)
        for key, path, content in zip(keys, paths, hashes, strict=True)
    ]
    # Parquet takes UTF-8 only.
    shown = [os.fsencode(name).decode(errors="backslashreplace") for name in names]
    listed = pd.DataFrame({"path": shown, "hash": hashes, "key": keys})
    with Pool(
        workers, stall_seconds, scheduler=scheduler, shared=[out, source], same_code=same_code_check(CODE)
    ) as pool:
        if check_space:
            jobs = _with_estimates(jobs, hashes, settings, out, pool)
        dataset = ShardIndex.join(listed, *store.complete(jobs, "Cropping", pool))
    earlier = out / "videos.parquet"
    if kind_of_table(earlier) and (gone := set(read_table(earlier, "videos")["path"]).difference(shown)):
        say(
            f"No longer in the index, as {source} lacks them: {first_few(gone)}. "
            "Their crops stay in the shards."
        )
    dataset.write(out)
    return dataset


def _refuse_to_overwrite(out: Path) -> None:
    if (out / "dataset.json").exists():
        raise InputError(f"{out} has a dataset.json, so `extract` did not write it. Choose another folder.")
    for kind in ("index", "videos"):
        # None means a damaged table.
        ours = (kind, None) if CropStore(out / SHARDS).spools.exists() else (kind,)
        if (file := out / f"{kind}.parquet").exists() and kind_of_table(file) not in ours:
            raise InputError(f"{file} is not Fakeline's, and would be overwritten. Choose another folder.")


def _with_estimates(
    jobs: list[CropJob], hashes: list[str], settings: CropSettings, out: Path, pool: Pool
) -> list[CropJob]:
    """Add each job's expected size, unless the files are so small that their crops surely fit on the disk."""
    most = sum(job.work / SMALLEST_FRAME / settings.selection.stride + 1 for job in jobs)
    if may_fit(out, estimate_bytes(most, settings.scenes * len(jobs))):
        return jobs
    counts = count_frames(hashes, [job.source for job in jobs], out / ".counts", pool)
    return [
        replace(job, expected_bytes=estimate_bytes(len(settings.selection.frames(count)), settings.scenes))
        for job, count in zip(jobs, counts, strict=True)
    ]


def _find_videos(source: Path, out: Path) -> tuple[Path, list[str]]:
    if source.is_file():
        return source.parent, [source.name]
    if not source.is_dir():
        raise InputError(f"{source} does not exist.")
    refuse_inside(out, source)
    return source, videos_under(source)


def videos_under(source: Path) -> list[str]:
    """List a folder tree's videos and images, sorted, and report the other files as skipped."""
    files = set(walk(source))
    names = sorted(name for name in files if Path(name).suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES)
    if others := files.difference(names):
        say(f"Passed over, as neither videos nor images by their suffix: {first_few(others)}.")
    if not names:
        raise InputError(f"{source} holds no video or image.")
    return names
