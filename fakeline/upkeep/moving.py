"""Moving the store and DVC's cache to another disk. They go together, since they share their files."""

import os
import shutil
from pathlib import Path

from fakeline.pipeline.core.console import progress
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import link, write_text
from fakeline.pipeline.core.memo import Memo
from fakeline.pipeline.core.text import size
from fakeline.pipeline.store.disk import Inode, disk_usage, files_under, inode, outputs_of
from fakeline.pipeline.store.dvc_config import dvc_cache, set_dvc_option
from fakeline.pipeline.store.place import store_of

STORE, DVC_CACHE = "store", "dvc-cache"
OBSOLETE = "to-delete.jsonl"  # the folders that have been copied
OWNER = "workspace.txt"  # names the workspace, so that an interrupted move can continue


def move_store(home: Path, place: Path) -> list[Path]:
    """Move the store and DVC's cache into `place`. The caller must hold the store's exclusive lock.

    Nothing is deleted until everything is copied. Returns the folders that were copied and not deleted, since
    another workspace may use them.
    """
    store, cache = store_of(home).resolve(), dvc_cache(home).resolve()
    _prepare_destination(place, home)
    moves = {cache: place / DVC_CACHE, store: place / STORE}
    if cache not in (home.resolve() / ".dvc" / "cache", store.with_name(DVC_CACHE), place / DVC_CACHE):
        del moves[cache]  # the user chose it, and other projects may share it
        if cache.stat().st_dev != place.stat().st_dev:
            raise InputError(f"DVC's cache is in {cache}. Choose a folder on that disk.")
    moves = {old: new for old, new in moves.items() if old != new and old.exists()}
    needed = disk_usage(*moves) - disk_usage(*moves.values())
    if place.stat().st_dev != store.stat().st_dev and needed > shutil.disk_usage(place).free:
        raise InputError(f"The store takes {size(needed)}, and the disk of {place} has less free.")

    moved = _copy(moves)
    for output in outputs_of(home):
        if output.exists() and (copy := moved.get(inode(output.stat()))):
            link(copy, output)
    aside, obsolete = home / ".dvc" / "tmp" / "moved-store", Memo(place / OBSOLETE)
    kept = [old for old in moves if not old.is_relative_to(home.resolve()) and not _owns(home, old.parent)]
    obsolete.update({str(old): True for old in (*moves, aside) if old not in kept})
    set_dvc_option(home, "cache.type", "hardlink,symlink,copy")
    if cache in moves or not cache.exists():
        set_dvc_option(home, "cache.dir", str(place / DVC_CACHE))
    if store in moves:
        pointer = home / "cache" / STORE
        if pointer.is_symlink():
            pointer.unlink()
        else:
            pointer.rename(aside)
        pointer.symlink_to(place / STORE)
    for old in obsolete.values:  # rmtree leaves alone the symlink that has replaced the store
        shutil.rmtree(old, ignore_errors=True)  # on NFS, the held lock file cannot be deleted yet
    obsolete.path.unlink(missing_ok=True)
    return kept


def _owns(home: Path, place: Path) -> bool:
    return (place / OWNER).is_file() and (place / OWNER).read_text() == str(home)


def _prepare_destination(place: Path, home: Path) -> None:
    if place.is_relative_to(home.resolve()) or place.is_relative_to(store_of(home).resolve()):
        raise InputError(f"{place} lies inside the workspace or its store. Name a folder on the other disk.")
    if place.exists() and not _owns(home, place) and (not place.is_dir() or any(place.iterdir())):
        raise InputError(f"{place} is not an empty folder. Name a new one.")
    write_text(place / OWNER, str(home))
    (place / STORE).mkdir(exist_ok=True)
    (home / ".dvc" / "tmp").mkdir(exist_ok=True)


def _copy(moves: dict[Path, Path]) -> dict[Inode, Path]:
    """Copy the folders, preserving hardlinks between their files. Returns each inode's first copy."""
    files = {file: new / file.relative_to(old) for old, new in moves.items() for file in files_under(old)}
    moved: dict[Inode, Path] = {}
    with progress(f"Moving {len(files):,} files", len(files)) as advance:
        for file, target in files.items():
            info = file.stat()
            copied = target.exists() and target.stat().st_mtime_ns == info.st_mtime_ns
            if not copied:
                link(moved.get(inode(info), file), target, independent=True)
            moved.setdefault(inode(info), target)
            advance(1)
    os.sync()  # the originals are about to be deleted
    return moved
