"""Finding what the store holds that nothing claims."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..files import TEMPORARY, file_digest
from ..runs.entry import Entry
from ..shards.damage import DAMAGED, Parts
from ..shards.dataset import SHARDS
from ..shards.packing import read_contents
from ..store.place import OUTPUTS
from .claims import Claims
from .disk import freed, taken
from .rates import about_weights
from .text import columns, counted, size

SCRATCH = "scratch"  # the store's folder for temporary hardlinks
GC = "dvc gc --all-branches --all-tags --all-experiments"


class Unused(NamedTuple):
    what: str
    paths: list[Path]


def find_unused(store: Path, claims: Claims) -> list[Unused]:
    doubted = set().union(*claims.doubts.values())
    finders = {"crops": _crops, "runs": _runs, "scores": _scores, "demo": _demo}
    found = [
        unused for kind, find in finders.items() if kind not in doubted for unused in find(store, claims)
    ]
    if not doubted:
        found.append(Unused("small outputs that DVC's cache holds too", _unclaimed(store / OUTPUTS, claims)))
    found.append(Unused("damaged work that was set aside", set_aside(store)))
    return [unused for unused in found if unused.paths]


def set_aside(store: Path) -> list[Path]:
    """The folders of damaged work."""
    return [*store.glob("*/*.damaged-*"), *store.glob(f"crops/*/*/{SHARDS}/{DAMAGED}")]


def find_leftovers(store: Path) -> list[Unused]:
    """Temporary files. They are abandoned only if no stage is running."""
    patterns = [f"crops/*/*/{SHARDS}/{folder}{TEMPORARY}" for folder in ("", ".spools/")]
    paths = [
        path for pattern in (*patterns, "demo/*.unfinished", f"{SCRATCH}/*") for path in store.glob(pattern)
    ]
    return [Unused("temporary files of stopped runs", paths)] if paths else []


def prune_lines(found: list[Unused], claims: Claims, deleting: bool) -> list[str]:
    lines = [f"Kept all {', '.join(sorted(kinds))}: {why}." for why, kinds in claims.doubts.items()]
    if not found:
        return [*lines, "Nothing to delete."]
    paths = [path for unused in found for path in unused.paths]
    now, whole = freed(paths), taken(*paths)
    lines += columns([[size(taken(*unused.paths)), unused.what] for unused in found], "><")
    lines.append(f"Deleting these frees {size(now)} at once.")
    if whole > now:
        lines.append(
            f"The other {size(whole - now)} have links in DVC's cache too, and are freed only after:"
        )
        lines.append(f"  {GC}")
    return lines if deleting else [*lines, "Nothing was deleted. To delete them: fakeline prune --delete"]


def delete(found: list[Unused]) -> None:
    """The caller has the store alone."""
    for path in (path for unused in found for path in unused.paths):
        if path.is_dir():
            # A kill midway then leaves what the next prune knows for a leftover, not half an entry.
            shutil.rmtree(
                path.rename(path.with_suffix(".unfinished")) if path.parent.name == "demo" else path
            )
        else:
            path.unlink()


def _crops(store: Path, claims: Claims) -> Iterator[Unused]:
    """A part goes only if none of its videos is claimed. The folder stays, as it records its repairs."""
    for folder in sorted(set(store.glob(f"crops/*/*/{SHARDS}")) - claims.folders):
        paths = [spool for spool in folder.glob(".spools/[!.]*") if spool.name not in claims.keys]
        videos = len(paths)
        for part in Parts(folder):
            with suppress(InputError):  # what it holds is not known
                keys = read_contents(part, ["key"])["key"].to_pylist()
                if claims.keys.isdisjoint(keys):
                    paths.append(part)
                    videos += len(keys)
        yield Unused(f"{folder.parent.relative_to(store)}: crops of {counted(videos, 'video')}", paths)


def _runs(store: Path, claims: Claims) -> Iterator[Unused]:
    for folder in _unclaimed(store / "runs", claims):
        name = about_weights(folder / "weights.safetensors").get("name", "a run")
        yield Unused(f"runs/{folder.name}: {name if Entry(folder).sealed else 'an unfinished run'}", [folder])


def _scores(store: Path, claims: Claims) -> Iterator[Unused]:
    folders = _unclaimed(store / "scores", claims)
    yield Unused(f"scores: {counted(len(folders), 'result')}", folders)


def _demo(store: Path, claims: Claims) -> Iterator[Unused]:
    for folder in _unclaimed(store / "demo", claims):
        hashes = {file_digest(file) for file in folder.rglob("*") if file.is_file()}
        if not any(catalog and catalog <= hashes for catalog in claims.catalogs):
            yield Unused(f"demo/{folder.name}: synthetic videos", [folder])


def _unclaimed(parent: Path, claims: Claims) -> list[Path]:
    entries = (path for path in sorted(parent.glob("*")) if path.is_dir() and not path.suffix)
    return [path for path in entries if path.name not in claims.keys and path not in claims.folders]
