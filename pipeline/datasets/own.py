"""Users' own videos and stills: a tree with `real/` and `fake/`, or a CSV file."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..core.errors import InputError
from ..core.notes import listed
from ..video.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES, kind_of
from .dataset import Dataset, Listing
from .labelfiles import parse_label, read_rows
from .layout import children, plain
from .naming import CLASS_FOLDERS, infer_groups
from .record import FAKE, Split, Video
from .walk import walk

EXPECTED = (
    "a folder with real/ and fake/, optionally under train/, val/ and test/, "
    "or a CSV file with the columns path and label"
)
SUFFIXES = VIDEO_SUFFIXES | IMAGE_SUFFIXES
SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
COLUMNS = {
    "path": ("path", "filepath", "file", "filename"),
    "label": ("label",),
    "split": ("split",),
    "group": ("group",),
    "method": ("method",),
}


def recognise(root: Path) -> bool:
    if root.is_file():
        return root.suffix.lower() in (".csv", ".tsv", ".txt")
    top = children(root)
    levels = [top, *(children(top[name]) for name in top.keys() & SPLITS.keys())]
    return any(level.keys() & CLASS_FOLDERS.keys() for level in levels)


def check(root: Path) -> None:
    paths = [video.path for video in _from_csv(root)[0]] if root.is_file() else []
    if paths and not any(os.path.isfile(root.parent / path) for path in paths):  # noqa: PTH113 (never raises)
        raise InputError(
            f"None of the files that {root} lists exists; the first is {root.parent / paths[0]}. "
            "Relative paths start from the CSV's folder."
        )


def read(root: Path, store: Path) -> Listing:
    videos, notes = _read_ungrouped(root)
    videos, group_notes = infer_groups(videos)
    return Listing(videos, notes + group_notes, drawable=("val", "test"), official=False)


def _read_ungrouped(root: Path) -> tuple[list[Video], list[str]]:
    """Return the videos and notes, before groups are inferred from names."""
    return _from_csv(root) if root.is_file() else _from_tree(root)


def _from_tree(root: Path) -> tuple[list[Video], list[str]]:
    videos, outside, unknown = [], [], []
    suffixes = tuple(SUFFIXES)
    for path in walk(root):
        folders = path.split("/")[:-1]
        # Both train/real/ and real/train/ give a split.
        split = next((SPLITS[plain(name)] for name in folders[:2] if plain(name) in SPLITS), None)
        folders = [name for depth, name in enumerate(folders) if depth > 1 or plain(name) not in SPLITS]
        label = CLASS_FOLDERS.get(plain(folders[0])) if folders else None
        is_media = path.lower().endswith(suffixes)
        if label is not None and is_media:
            method = folders[1] if label == FAKE and len(folders) > 1 else ""
            videos.append(Video(path, path, label, "", method, split=split, kind=kind_of(path)))
        elif label is not None:
            unknown.append(path)
        elif is_media:
            outside.append(path)
    return videos, [
        *listed("Left out, as not under real/ or fake/", outside),
        *listed("Left out, as neither videos nor images by their suffix", unknown),
    ]


def _from_csv(file: Path) -> tuple[list[Video], list[str]]:
    videos: dict[str, Video] = {}
    repeats, numeric = [], False
    bases = file.parent.absolute(), file.parent.resolve()
    for where, row in read_rows(file, COLUMNS, required=("path", "label")):
        if not row["path"]:
            raise InputError(f"{where} has no path.")
        label = parse_label(row["label"], where)
        if row["split"] and plain(row["split"]) not in SPLITS:
            raise InputError(f"{where}: the split is {row['split']!r}. Write train, val, test or nothing.")
        path = _portable(row["path"], bases)
        if row["label"][0].isdigit():
            numeric = True
            _check_convention(path, label, where)
        video = Video(
            path, path, label, row["group"], split=SPLITS.get(plain(row["split"])), kind=kind_of(path)
        )
        video = replace(video, method=row["method"]) if label == FAKE else video
        if path in videos:
            repeats.append(path)
        if videos.setdefault(path, video) != video:
            raise InputError(f"{where} lists {path} again, with another label, split, group or method.")
    if not videos:
        raise InputError(f"{file} has a header but no rows.")
    notes = ["Numeric labels are read as 0 for real and 1 for fake."] if numeric else []
    return list(videos.values()), notes + listed("Listed more than once, and used once", repeats)


def _portable(text: str, bases: tuple[Path, ...]) -> str:
    """Return a path with forward slashes, relative to the CSV's folder if it lies inside.

    `..` is kept, since removing it changes the meaning of a path through a symbolic link.
    """
    path = PurePosixPath(os.path.expanduser(text.replace("\\", "/")))  # noqa: PTH111, since it never raises
    if path.is_absolute():
        path = next((path.relative_to(base) for base in bases if path.is_relative_to(base)), path)
    return path.as_posix()


def _check_convention(path: str, label: int, where: str) -> None:
    """Reject a numeric label that contradicts the file's real/ or fake/ folder.

    Some datasets write 1 for real, and a list made that way would silently invert every result.
    """
    folders = [name for name in path.split("/")[:-1] if plain(name) in CLASS_FOLDERS]
    if folders and CLASS_FOLDERS[plain(folders[-1])] != label:
        raise InputError(
            f"{where}: the label {label} means {'fake' if label == FAKE else 'real'} here, but the file is "
            f"under {folders[-1]}/. Write the labels as real and fake."
        )


DATASET = Dataset(
    title="Own data",
    expected=EXPECTED,
    suffixes=SUFFIXES,
    recognise=recognise,
    check=check,
    read=read,
    training_scenes=True,
    methods=lambda root: [video.method for video in _read_ungrouped(root)[0]],
    demo_methods=("expression", "mouth", "resample", "swap"),
)
