"""Where a workspace's store is."""

import shutil
from pathlib import Path

from ..core.errors import InputError
from ..core.files import digest, link

OUTPUTS = "outputs"  # the store's folder for `move_to_stores_disk`


def store_of(home: Path) -> Path:
    """Return the workspace's store, which `fakeline move-store` may have made a link to another disk."""
    store = home / "cache" / "store"
    if store.parent.is_symlink():
        raise InputError(
            f"{store.parent} is a link, and DVC cannot keep outputs behind one. Make it a folder again. "
            "To keep the bulk on another disk, run `fakeline move-store DIR`."
        )
    if store.is_symlink() and not store.exists():
        raise InputError(f"The store is in {store.readlink()}, which is not there. Is its disk mounted?")
    return store


def move_to_stores_disk(output: Path, store: Path) -> None:
    """If the store is on another disk, move an output's regular files there and leave links to them.

    DVC hardlinks an output into its cache until one file cannot be linked, and then copies all the rest.
    """
    if output.stat().st_dev != store.stat().st_dev:
        folder = store / OUTPUTS / digest(str(output.absolute()))
        shutil.rmtree(folder, ignore_errors=True)
        for file in [file for file in output.rglob("*") if file.is_file() and not file.is_symlink()]:
            link(file, moved := folder / file.relative_to(output), independent=True)
            link(moved, file)
