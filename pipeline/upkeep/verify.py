"""Checking a whole workspace, and clearing the way for `dvc repro` to rebuild what is damaged."""

from collections.abc import Iterator
from pathlib import Path

from ..console import progress
from ..errors import InputError
from ..runs.entry import Entry
from ..shards.dataset import SHARDS
from ..shards.verify import check_folder, check_store
from .disk import Inode, inode
from .record import FOLDER, Record, md5_of
from .states import recorded_hashes

ALWAYS_REMADE = ("plan", "catalog")
IN_GIT = "results/metrics.json"


def check_workspace(home: Path, repair: bool) -> list[str]:
    """A sentence for each problem. For `repair`, the caller has the store alone."""
    store, record = home / "cache" / "store", Record.read(home)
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
        for entry in map(Entry, folders):
            if entry.sealed and (damage := entry.damage()):
                if repair:
                    entry.finished()  # sets it aside
                yield damage
            advance(1)


def _checkpoints(store: Path, repair: bool) -> Iterator[str]:
    for path in sorted(store.glob("runs/*/checkpoint.safetensors")):
        from ..training.weights import DamagedWeights, load_weights

        try:
            load_weights(path)
        except DamagedWeights as error:
            if repair:
                path.unlink()
            yield f"{error} Its run starts again."
        except InputError as error:
            if path.exists():  # or its run has just ended
                yield str(error)


def _outputs(home: Path, record: Record, whole: set[Inode], repair: bool) -> list[str]:
    """DVC trusts its cache and a file's times, so `repair` deletes a damaged file in both places."""
    hashes: dict[Inode, str] = {}

    def differs(file: Path, md5: str) -> bool:
        if (key := inode(file.stat())) not in whole and key not in hashes:
            hashes[key] = md5_of(file)
        return hashes.get(key, md5) != md5

    problems, damaged = [], []
    files, current = _recorded_files(home, record, problems, damaged)
    with progress("Checking outputs", len(files)) as advance:
        for path, md5 in files.items():
            output, cached = home / path, record.cached(md5)
            places = [output, cached] if path in current else [cached]
            spoiled = [file for file in places if file.is_file() and differs(file, md5)]
            if output in spoiled:
                problems.append(f"{path} is not as its stage wrote it.")
            elif spoiled:
                problems.append(f"DVC's copy of {path} is damaged: {cached}.")
            elif path in current and not output.is_file():
                problems.append(f"{path} is missing.")
            damaged += spoiled
            advance(1)
    for file in damaged if repair else []:
        file.unlink(missing_ok=True)
    return problems


def _recorded_files(
    home: Path, record: Record, problems: list[str], damaged: list[Path]
) -> tuple[dict[str, str], set[str]]:
    """Hashes by path, and the paths that should be there: those of the stages whose inputs are unchanged."""
    hashes, files, current = recorded_hashes(record, home), {}, set()
    for stage in record.stages:
        inputs = record.inputs(stage).items()
        settled = stage not in ALWAYS_REMADE and all(hashes.get(path) == md5 for path, md5 in inputs)
        for output, md5 in record.outputs(stage).items():
            listing = record.cached(md5)
            if md5.endswith(FOLDER) and not (listing.exists() and md5_of(listing) + FOLDER == md5):
                problems.append(f"{output} cannot be checked: DVC's list of its files is missing or damaged.")
                damaged.append(listing)
            elif output != IN_GIT:
                files |= (listed := record.files(output, md5))
                current |= listed.keys() if settled else set()
    return files, current
