"""Where a workspace's store is."""

from pathlib import Path

from ..errors import InputError


def store_of(home: Path) -> Path:
    """`fakeline move-store` makes it a link to another disk."""
    store = home / "cache" / "store"
    if store.parent.is_symlink():
        raise InputError(
            f"{store.parent} is a link, and DVC cannot keep outputs behind one. Make it a folder again. "
            "To keep the bulk on another disk, run `fakeline move-store DIR`."
        )
    if store.is_symlink() and not store.exists():
        raise InputError(f"The store is in {store.readlink()}, which is not there. Is its disk mounted?")
    return store
