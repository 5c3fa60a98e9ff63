"""Checking a whole workspace, and removing what is damaged so that `dvc repro` rebuilds it."""

from collections.abc import Iterator
from pathlib import Path

from fakeline.pipeline.core.console import progress
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.shards.index import SHARDS
from fakeline.pipeline.shards.verify import check_folder, check_store
from fakeline.pipeline.store.disk import Inode, inode
from fakeline.pipeline.store.dvc_lock import FOLDER, DvcLock, md5_of
from fakeline.pipeline.store.entry import StoreEntry
from fakeline.pipeline.store.place import store_of
from fakeline.stages.forecast.states import recorded_hashes, without_unlisted_datasets

from .prune import set_aside

ALWAYS_REMADE = ("plan", "catalog")
IN_GIT = ("results/tables", "results/curves", "results/measurements.csv", "results/metrics.json")


def check_workspace(home: Path, repair: bool) -> list[str]:
    """Return a sentence for each problem. To `repair`, the caller must hold the store's exclusive lock."""
    store, record = store_of(home), without_unlisted_datasets(DvcLock.read(home))
    problems = check_store(store, repair=repair)
    # Outputs link to these parts, which need not be read twice.
    whole = set() if problems else {inode(part.stat()) for part in store.glob(f"crops/*/*/{SHARDS}/*.h5")}
    for index in sorted(home.glob("cache/shard/*/index.parquet")):
        if f"shard/{index.parent.name}" not in record.stages:  # made without DVC
            problems += check_folder(index.parent)
    return [
        *problems,
        *_entries(store, repair),
        *_checkpoints(store, repair),
        *_outputs(home, record, whole, repair),
    ]


def _entries(store: Path, repair: bool) -> Iterator[str]:
    folders = [
        path for kind in ("runs", "scores") for path in sorted(store.glob(f"{kind}/*")) if not path.suffix
    ]
    with progress("Checking runs and scores", len(folders)) as advance:
        for entry in map(StoreEntry, folders):
            if entry.sealed and (damage := entry.damage()):
                if repair:
                    entry.finished()  # sets it aside
                yield damage
            advance(1)


def _checkpoints(store: Path, repair: bool) -> Iterator[str]:
    for path in sorted(store.glob("runs/*/checkpoint.safetensors")):
        from fakeline.pipeline.engine.weights import DamagedWeights, load_weights

        try:
            load_weights(path)
        except DamagedWeights as error:
            if repair:
                path.unlink()
            yield f"{error} Its run starts again."
        except InputError as error:
            if path.exists():  # otherwise its run has just finished and deleted it
                yield str(error)


def _outputs(home: Path, record: DvcLock, whole: set[Inode], repair: bool) -> Iterator[str]:
    """Check the outputs, and DVC's copies of them, against dvc.lock.

    DVC trusts its cache and files' timestamps, so `repair` deletes a damaged file in both places.
    """
    hashes: dict[Inode, str] = {}

    def is_damaged(file: Path, md5: str) -> bool:
        if not file.is_file() or (key := inode(file.stat())) in whole:
            return False
        if key not in hashes:
            hashes[key] = md5_of(file)
        damaged = hashes[key] != md5.removesuffix(FOLDER)
        if damaged and repair:
            file.unlink()
        return damaged

    files: dict[str, tuple[str, bool]] = {}
    for output, md5, settled in _recorded(home, record):
        if md5.endswith(FOLDER) and (is_damaged(record.cached(md5), md5) or not record.cached(md5).exists()):
            yield f"{output} cannot be checked: DVC's list of its files is missing or damaged."
        else:
            files |= {path: (each, settled) for path, each in record.files(output, md5).items()}
    with progress("Checking outputs", len(files)) as advance:
        for path, (md5, settled) in files.items():
            in_cache = is_damaged(record.cached(md5), md5)
            if settled and is_damaged(home / path, md5):
                yield f"{path} is not as its stage wrote it."
            elif in_cache:
                yield f"DVC's copy of {path} is damaged: {record.cached(md5)}."
            elif settled and not (home / path).is_file():
                yield f"{path} is missing."
            advance(1)
    # DVC's cache may link to damaged work. It would restore that over rebuilt work with the same hash.
    aside = {inode(file.stat()) for folder in set_aside(store_of(home)) for file in folder.iterdir()}
    for md5, cached in record.cached_files().items() if aside - hashes.keys() else ():
        if inode(cached.stat()) in aside - hashes.keys() and is_damaged(cached, md5):
            yield f"DVC's copy of an earlier output is damaged: {cached}."


def _recorded(home: Path, record: DvcLock) -> Iterator[tuple[str, str, bool]]:
    """Yield each output's path and hash, and whether it should be there.

    It need not be if its stage's inputs have changed, since that stage runs again anyway.
    """
    hashes = recorded_hashes(record, home)
    for stage in record.stages:
        inputs = record.inputs(stage).items()
        settled = stage not in ALWAYS_REMADE and all(hashes.get(path) == md5 for path, md5 in inputs)
        yield from ((path, md5, settled) for path, md5 in record.outputs(stage).items() if path not in IN_GIT)
