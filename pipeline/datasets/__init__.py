"""Reading datasets where they lie, as they were downloaded.

To add one, write a module that fits `adapter.Adapter` and give it a line in `TITLES`.
"""

from importlib import import_module
from pathlib import Path
from typing import Any, cast

from ..errors import InputError
from .adapter import Adapter
from .notes import some
from .walk import visible_entries, walk

TITLES = {
    "ffpp": "FaceForensics++",
    "celebdf": "Celeb-DF",
    "dfdc": "DFDC",
    "wilddeepfake": "WildDeepfake",
    "own": "Own data",
}
NAMES = tuple(TITLES)


def adapter_of(name: str) -> Adapter:
    return cast(Adapter, import_module(f".{name}", __name__))


def base_folder(root: Path) -> Path:
    """The folder that records' paths are relative to."""
    return root.parent if root.is_file() else root


def check_root(name: str, root: Path, **options: Any) -> None:
    """Raise InputError unless `root` holds this dataset and its labels can be read. Reads no video."""
    adapter = adapter_of(name)
    try:
        problem = _problem(adapter, root)
    except OSError as error:
        problem = f"which cannot be read: {error.strerror}."
    if problem:
        raise InputError(f"datasets.{name} is {root}, {problem} Expected {adapter.EXPECTED}.")
    adapter.check(root, **options)


def _problem(adapter: Adapter, root: Path) -> str | None:
    if not root.exists():
        nearest = next(folder for folder in root.absolute().parents if folder.is_dir())
        return (
            f"which does not exist. Is it mistyped, or its disk not mounted? {nearest} {_contents(nearest)}."
        )
    if adapter.recognise(root):
        if root.is_dir() and not any(path.lower().endswith(tuple(adapter.SUFFIXES)) for path in walk(root)):
            return "which has the right folders but no videos in them. Did the download finish?"
        return None
    if not root.is_dir():
        found = "which is a file, not a folder. If it is an archive, unpack it."
    elif visible_entries(root):
        found = f"which {_contents(root)}."
    else:
        return "which is empty. Is its disk mounted?"
    others = [f"datasets.{other}" for other in NAMES if adapter_of(other).recognise(root)]
    return f"{found} That looks like {' or '.join(others)}." if others else found


def _contents(folder: Path) -> str:
    names = [entry.name for entry in visible_entries(folder)]
    return f"holds {some(names, 8)}" if names else "is empty"
