"""Finding and deleting the stored work that nothing uses."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import TEMPORARY, file_digest
from fakeline.pipeline.core.text import columns, counted, size
from fakeline.pipeline.engine.weights_header import about_or_empty
from fakeline.pipeline.shards.damage import DAMAGED, Parts
from fakeline.pipeline.shards.index import SHARDS
from fakeline.pipeline.shards.packing import read_contents
from fakeline.pipeline.store.disk import bytes_freed_by, disk_usage
from fakeline.pipeline.store.entry import StoreEntry
from fakeline.pipeline.store.place import OUTPUTS

from .in_use import UsedWork

SCRATCH = "scratch"  # the store's folder for temporary hardlinks
GC = "dvc gc --all-branches --all-tags --all-experiments"


class Unused(NamedTuple):
    what: str
    paths: list[Path]


def find_unused(store: Path, used: UsedWork) -> list[Unused]:
    kept_whole = set().union(*used.kept_whole.values())
    finders = {"crops": _crops, "runs": _runs, "scores": _scores, "demo": _demo}
    found = [
        unused for kind, find in finders.items() if kind not in kept_whole for unused in find(store, used)
    ]
    if not kept_whole:
        found.append(Unused("small outputs that DVC's cache holds too", _unused(store / OUTPUTS, used)))
    found.append(Unused("damaged work that was set aside", set_aside(store)))
    return [unused for unused in found if unused.paths]


def set_aside(store: Path) -> list[Path]:
    """Return the folders of damaged work that was set aside."""
    return [*store.glob("*/*.damaged-*"), *store.glob(f"crops/*/*/{SHARDS}/{DAMAGED}")]


def find_leftovers(store: Path) -> list[Unused]:
    """Find temporary files. Call this only when no stage is running, since they may be in use otherwise."""
    patterns = [f"crops/*/*/{SHARDS}/{folder}{TEMPORARY}" for folder in ("", ".spools/")]
    paths = [
        path for pattern in (*patterns, "demo/*.unfinished", f"{SCRATCH}/*") for path in store.glob(pattern)
    ]
    return [Unused("temporary files of stopped runs", paths)] if paths else []


def prune_lines(found: list[Unused], used: UsedWork, deleting: bool) -> list[str]:
    lines = [f"Kept all {', '.join(sorted(kinds))}: {why}." for why, kinds in used.kept_whole.items()]
    if not found:
        return [*lines, "Nothing to delete."]
    paths = [path for unused in found for path in unused.paths]
    now, whole = bytes_freed_by(paths), disk_usage(*paths)
    lines += columns([[size(disk_usage(*unused.paths)), unused.what] for unused in found], "><")
    lines.append(f"Deleting these frees {size(now)} at once.")
    if whole > now:
        lines.append(
            f"The other {size(whole - now)} have links in DVC's cache too, and are freed only after:"
        )
        lines.append(f"  {GC}")
    return lines if deleting else [*lines, "Nothing was deleted. To delete them: fakeline prune --delete"]


def delete(found: list[Unused]) -> None:
    """Delete the unused work. The caller must hold the store's exclusive lock."""
    for path in (path for unused in found for path in unused.paths):
        if path.is_dir():
            # Rename synthetic videos first, so that a kill leaves a known leftover, not half a dataset.
            shutil.rmtree(
                path.rename(path.with_suffix(".unfinished")) if path.parent.name == "demo" else path
            )
        else:
            path.unlink()


def _crops(store: Path, used: UsedWork) -> Iterator[Unused]:
    """Yield the spools and parts that hold no video in use.

    Their folder stays, since it records its repairs.
    """
    for folder in sorted(set(store.glob(f"crops/*/*/{SHARDS}")) - used.folders):
        paths = [spool for spool in folder.glob(".spools/[!.]*") if spool.name not in used.keys]
        videos = len(paths)
        for part in Parts(folder):
            with suppress(InputError):  # keep a part whose contents cannot be read
                keys = read_contents(part, ["key"])["key"].to_pylist()
                if used.keys.isdisjoint(keys):
                    paths.append(part)
                    videos += len(keys)
        yield Unused(f"{folder.parent.relative_to(store)}: crops of {counted(videos, 'video')}", paths)


def _runs(store: Path, used: UsedWork) -> Iterator[Unused]:
    for folder in _unused(store / "runs", used):
        name = about_or_empty(folder / "weights.safetensors").get("name", "a run")
        yield Unused(
            f"runs/{folder.name}: {name if StoreEntry(folder).sealed else 'an unfinished run'}", [folder]
        )


def _scores(store: Path, used: UsedWork) -> Iterator[Unused]:
    folders = _unused(store / "scores", used)
    yield Unused(f"scores: {counted(len(folders), 'result')}", folders)


def _demo(store: Path, used: UsedWork) -> Iterator[Unused]:
    for folder in _unused(store / "demo", used):
        hashes = {file_digest(file) for file in folder.rglob("*") if file.is_file()}
        if not any(catalog and catalog <= hashes for catalog in used.catalogs):
            yield Unused(f"demo/{folder.name}: synthetic videos", [folder])


def _unused(parent: Path, used: UsedWork) -> list[Path]:
    entries = (path for path in sorted(parent.glob("*")) if path.is_dir() and not path.suffix)
    return [path for path in entries if path.name not in used.keys and path not in used.folders]
