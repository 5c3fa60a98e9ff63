"""Finding a dataset's declaration by the name of its layout, and checking a folder against it."""

import inspect
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.notes import first_few, suggest
from ..core.plugins import load_plugin, plugin_entry, plugin_names
from .dataset import Dataset
from .deepfakebench import subsets_in
from .deepfakebench_subsets import SUBSETS
from .layout import plain
from .walk import visible_entries, walk

# Layouts are named after modules of this folder. A new params.yaml lists the first five, which have a demo.
BUILT_IN = ("ffpp", "celebdf", "dfdc", "wilddeepfake", "own")
FURTHER = (
    *("dfd", "dfdcp", "faceshifter", "deeperforensics", "ffiw", "uadfv", "celebdfpp", "fakeavceleb"),
    *("deepfakeeval", "deepfakebench", "df40"),
)
OTHER_FORMS = ("deepfakebench", "celebdfpp")  # in which a dataset may be found under its usual name
# Where a folder has the first layout, it only seems to have these.
LOOKALIKES = {
    "dfd": {"ffpp"},
    "faceshifter": {"ffpp"},
    "uadfv": {"own"},
    "celebdfpp": {"celebdf"},
    "deepfakebench": {"ffpp", "celebdf", "dfdc", "own", "dfd", "dfdcp", "faceshifter"},
    "df40": {"ffpp", "celebdf", "own"},
}


def is_layout(name: str) -> bool:
    return name in BUILT_IN or name in FURTHER or bool(plugin_entry(name))


def find_dataset(layout: str) -> Dataset:
    if not is_layout(layout):
        known = [*BUILT_IN, *FURTHER, *plugin_names()]
        transposed = [name for name in known if sorted(name) == sorted(layout)]
        raise InputError(f"There is no layout {layout}. {suggest(layout, transposed or known)}")
    return load_plugin(layout, Dataset) or _built_in(layout)


def recognised_layouts(root: Path) -> list[str]:
    """The built-in layouts that this folder or file has."""
    datasets = {layout: _built_in(layout) for layout in (*BUILT_IN, *FURTHER) if root.exists()}
    found = [layout for layout, dataset in datasets.items() if (dataset.detect or dataset.recognise)(root)]
    return [layout for layout in found if not any(layout in LOOKALIKES.get(other, ()) for other in found)]


def layout_by_name(name: str, root: Path, before: str | None) -> str:
    """Return the layout of a dataset that is named after one: that one, or another form of the same dataset.

    `before` is the layout of its last catalog, which holds while the files are on another machine.
    """
    if plugin_entry(name) or name not in SUBSETS:
        return name
    if name in subsets_in(root):
        return "deepfakebench"
    if name == "celebdf" and _built_in("celebdfpp").recognise(root):
        return "celebdfpp"
    return before if before in OTHER_FORMS and not _built_in(name).recognise(root) else name


def declaration(name: str, layout: str) -> Dataset:
    """Return the layout's declaration. DeepfakeBench's crops keep their dataset's title and size."""
    dataset = find_dataset(layout)
    if layout == "deepfakebench" and name in SUBSETS and is_layout(name):
        return replace(dataset, title=find_dataset(name).title, full_sizes=find_dataset(name).full_sizes)
    return dataset


def implied_options(name: str, layout: str, ffpp: Path | None, splits: Path | None) -> dict[str, Any]:
    """Return the options that follow from a dataset's name and from FaceForensics++'s settings."""
    if layout not in FURTHER or plugin_entry(layout):
        return {}
    implied = {"originals": ffpp, "splits": splits, "subset": plain(name) in SUBSETS and name}
    return {
        key: implied[key] for key in inspect.signature(_built_in(layout).read).parameters if implied.get(key)
    }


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
    if not (root.exists() and dataset.recognise(root)):
        problem = describe_root(root)
    elif root.is_dir() and not any(path.lower().endswith(tuple(dataset.suffixes)) for path in walk(root)):
        problem = "which has the right folders but no videos in them. Did the download finish?"
    else:
        return None
    others = [f"datasets.{each}" for each in recognised_layouts(root) if _built_in(each) is not dataset]
    return problem + (f" That looks like {' or '.join(others)}." if others else "")


def _contents(folder: Path) -> str:
    names = [entry.name for entry in visible_entries(folder)]
    return f"holds {first_few(names, 8)}" if names else "is empty"
