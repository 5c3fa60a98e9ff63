"""Finding a dataset's declaration by the name of its layout, and checking a folder against it."""

from importlib import import_module
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.notes import first_few, suggest
from ..core.plugins import load_plugin, plugin_entry, plugin_names
from .dataset import Dataset
from .walk import visible_entries, walk

BUILT_IN = ("ffpp", "celebdf", "dfdc", "wilddeepfake", "own")  # modules of this folder


def is_layout(name: str) -> bool:
    return name in BUILT_IN or bool(plugin_entry(name))


def find_dataset(layout: str) -> Dataset:
    if not is_layout(layout):
        raise InputError(f"There is no layout {layout}. {suggest(layout, [*BUILT_IN, *plugin_names()])}")
    return load_plugin(layout, Dataset) or _built_in(layout)


def recognised_layouts(root: Path) -> list[str]:
    """The built-in layouts that this folder or file has."""
    return [layout for layout in BUILT_IN if root.exists() and _built_in(layout).recognise(root)]


def check_root(name: str, root: Path, layout: str = "", **options: Any) -> None:
    """Raise InputError unless `root` holds this dataset and its labels can be read. Reads no video."""
    dataset = find_dataset(layout or name)
    try:
        problem = _problem(dataset, root)
    except OSError as error:
        problem = f"which cannot be read: {error.strerror}."
    if problem:
        raise InputError(f"datasets.{name} is {root}, {problem} Expected {dataset.expected}.")
    if dataset.check:
        dataset.check(root, **options)


def describe_root(root: Path) -> str:
    """Describe a path that is not the expected dataset, as a clause that starts with "which"."""
    if not root.exists():
        nearest = next(folder for folder in root.absolute().parents if folder.is_dir())
        return (
            f"which does not exist. Is it mistyped, or its disk not mounted? {nearest} {_contents(nearest)}."
        )
    if not root.is_dir():
        return "which is a file, not a folder. If it is an archive, unpack it."
    return f"which {_contents(root)}." if visible_entries(root) else "which is empty. Is its disk mounted?"


def _built_in(layout: str) -> Dataset:
    return import_module(f".{layout}", __package__).DATASET


def _problem(dataset: Dataset, root: Path) -> str | None:
    if root.exists() and dataset.recognise(root):
        if root.is_dir() and not any(path.lower().endswith(tuple(dataset.suffixes)) for path in walk(root)):
            return "which has the right folders but no videos in them. Did the download finish?"
        return None
    others = [f"datasets.{layout}" for layout in recognised_layouts(root)]
    return describe_root(root) + (f" That looks like {' or '.join(others)}." if others else "")


def _contents(folder: Path) -> str:
    names = [entry.name for entry in visible_entries(folder)]
    return f"holds {first_few(names, 8)}" if names else "is empty"
