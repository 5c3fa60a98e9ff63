"""Full checks of shard folders and crop stores. Each problem comes back as a sentence."""

from collections.abc import Iterable
from pathlib import Path

from ..core.console import progress
from ..core.errors import DamageError, InputError
from .damage import Parts, check_part, check_rows
from .faults import ask_for_retry
from .index import SHARDS, ShardIndex
from .store import CropStore


def check_folder(folder: Path) -> list[str]:
    """Read every image of a shard folder, and compare it with the index. Changes nothing."""
    try:
        dataset = ShardIndex.read(folder)
    except InputError as error:
        return [_sentence(error)]
    problems = []
    if (listed := dataset.videos["crops"].sum()) != len(dataset.index):
        problems.append(
            f"{folder}: videos.parquet counts {listed:,} crops, and index.parquet has {len(dataset.index):,}."
        )
    by_shard = dataset.index.groupby("shard")
    with progress(f"Checking {folder}", len(by_shard)) as advance:
        for shard, rows in by_shard:
            try:
                check_part(folder / str(shard))
                check_rows(folder / str(shard), rows)
            except InputError as error:
                problems.append(_sentence(error))
            advance(1)
    return problems


def check_store(
    store: Path, *, repair: bool = False, quick: bool = False, outputs: Iterable[Path] = ()
) -> list[str]:
    """Check the parts of a workspace's `cache/store`, or of a folder that `extract` wrote.

    `repair` sets damaged parts aside and renews their dataset's retry token, so that the next run rebuilds
    them. `quick` reads only the parts whose size or time has changed. `outputs` are shard folders made from
    the store: their damaged copies of intact parts are reported too, and `repair` has the next run replace
    them.
    """
    folders = {folder: folder.parents[1].name for folder in sorted(store.glob(f"crops/*/*/{SHARDS}"))}
    copies = [copy for output in outputs for copy in output.glob(f"{SHARDS}/part-*.h5")]
    problems = []
    for folder in folders or store.glob(SHARDS):
        parts = Parts(folder)
        damaged = parts.damaged(quick)
        whole = {part.name for part in parts} - {error.path.name for error in damaged}
        spoiled = {
            copy.name: error for copy in copies if copy.name in whole and (error := _spoiled(copy, folder))
        }
        if not repair:
            problems += [error.finding for error in (*damaged, *spoiled.values())]
        elif damaged or spoiled:
            with CropStore(folder).alone():
                if folder in folders:  # first, so that after a kill DVC does not take the stage for done
                    ask_for_retry(store, folders[folder])
                # Another run may have dealt with them meanwhile.
                problems += [f"{e.finding} {parts.set_aside(e.path)}" for e in damaged if e.path.exists()]
                for name, error in spoiled.items():
                    parts.reissue(folder / name)
                    problems.append(f"{error.finding} The next run replaces it from the store.")
    return problems


def _spoiled(copy: Path, folder: Path) -> DamageError | None:
    try:
        if not copy.samefile(folder / copy.name):
            check_part(copy)
    except DamageError as error:
        return error
    return None


def _sentence(error: InputError) -> str:
    return error.finding if isinstance(error, DamageError) else str(error)
