"""Users' own videos and stills: a tree with `real/` and `fake/`, or a CSV file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.notes import listed
from ..video.suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES, kind_of
from .dataset import Dataset, Listing
from .frame_folders import frame_folders
from .layout import children, plain
from .naming import CLASS_FOLDERS, SPLIT_NAMES, infer_groups, inner_folders, listed_frames
from .own_list import any_exists, read_list
from .path_labels import contradictions
from .record import FAKE, Video
from .walk import walk

EXPECTED = (
    "a folder with real/ and fake/, optionally under train/, val/ and test/, "
    "or a CSV file with the columns path and label"
)
SUFFIXES = VIDEO_SUFFIXES | IMAGE_SUFFIXES
BESIDE_FRAMES = ("masks", "landmarks")  # folders that DeepfakeBench's tools write beside frames/


class Ungrouped(NamedTuple):
    videos: list[Video]
    notes: list[str]
    frames: set[str]  # the ids of stills that are frames of a video
    originals: dict[str, str]  # by a fake's id, its original as a list writes it


def recognise(root: Path) -> bool:
    if root.is_file():
        return root.suffix.lower() in (".csv", ".tsv", ".txt")
    top = children(root)
    levels = [top, *(children(top[name]) for name in top.keys() & SPLIT_NAMES.keys())]
    return any(level.keys() & CLASS_FOLDERS.keys() for level in levels)


def check(root: Path, **options: Any) -> None:
    paths = [video.path for video in _read_ungrouped(root, **options).videos] if root.is_file() else []
    if paths and not any_exists(root.parent, paths):
        raise InputError(
            f"None of the files that {root} lists exists; the first is {root.parent / paths[0]}. "
            "Relative paths start from the CSV's folder, or from the `folder` that you name beside the path "
            f"in params.yaml, as in `{{path: {root}, folder: FOLDER}}`."
        )


def read(
    root: Path,
    store: Path,
    columns: Mapping[str, Any] | None = None,
    real_label: object = None,
    folder: str | None = None,
    trust_labels: bool = False,
    sequences: bool | None = None,
) -> Listing:
    """List the videos. docs/datasets.md describes the options."""
    found = _read_ungrouped(
        root, trust_labels, sequences, columns=columns, real_label=real_label, folder=folder
    )
    listing = infer_groups(found.videos, found.frames, found.originals)
    return replace(listing, notes=found.notes + listing.notes, official=False)


def _read_ungrouped(
    root: Path, trust_labels: bool = False, sequences: bool | None = None, **others: Any
) -> Ungrouped:
    for option, value in {"trust_labels": trust_labels, "sequences": sequences}.items():
        if not isinstance(value, bool | None):
            raise InputError(f"params.yaml: {option} of {root} is {value!r}. Write true or false.")
    for_lists = {option: others.get(option) for option in ("columns", "real_label", "folder")}
    if root.is_file():
        videos, notes, originals = read_list(root, trust_labels=trust_labels, **for_lists)
        frames = set() if sequences is False else listed_frames(videos, every=bool(sequences))
        return Ungrouped(videos, notes, frames, originals)
    for option in (option for option, value in for_lists.items() if value is not None):
        raise InputError(f"params.yaml: {option} is for a CSV file, and {root} is a folder.")
    videos, notes = _from_tree(root)
    if not trust_labels:
        _check_tree(root, videos)
    if sequences is False:
        return Ungrouped(videos, notes, set(), {})
    videos, frames, more = _with_sequences(videos, every=bool(sequences))
    return Ungrouped(videos, notes + more, frames, {})


def _from_tree(root: Path) -> tuple[list[Video], list[str]]:
    videos, outside, unknown = [], [], []
    suffixes = tuple(SUFFIXES)
    for path in walk(root):
        folders = path.split("/")[:-1]
        # Both train/real/ and real/train/ give a split.
        split = next((SPLIT_NAMES[plain(name)] for name in folders[:2] if plain(name) in SPLIT_NAMES), None)
        folders = [name for depth, name in enumerate(folders) if depth > 1 or plain(name) not in SPLIT_NAMES]
        label = CLASS_FOLDERS.get(plain(folders[0])) if folders else None
        is_media = path.lower().endswith(suffixes)
        if label is not None and is_media:
            method = folders[1] if label == FAKE and len(folders) > 1 else ""
            videos.append(Video(path, path, label, "", method, split=split, kind=kind_of(path)))
        elif label is not None:
            unknown.append(path)
        elif is_media:
            outside.append(path)
    extras = _beside_frames(videos)
    return [video for video in videos if video.path not in extras], [
        *listed("Left out, as not under real/ or fake/", outside),
        *listed("Left out, as neither videos nor images by their suffix", unknown),
        *listed("Left out, as masks or landmarks beside frames/", extras),
    ]


def _beside_frames(videos: list[Video]) -> set[str]:
    parents = {video.path.partition("/frames/")[0] for video in videos if "/frames/" in video.path}
    return {
        video.path
        for video in videos
        for name in BESIDE_FRAMES
        if video.path.partition(f"/{name}/")[0] in parents
    }


def _check_tree(root: Path, videos: list[Video]) -> None:
    paths = [video.path for video in videos]
    for position, evidence in contradictions(paths, [video.label for video in videos]):
        raise InputError(
            f"{root / paths[position]} is filed as {'fake' if videos[position].label == FAKE else 'real'}, "
            f"but {evidence}. Move it. If that name misleads, say so beside the path in params.yaml, "
            f"as in `{{path: {root}, trust_labels: true}}`."
        )


def _with_sequences(videos: list[Video], every: bool) -> tuple[list[Video], set[str], list[str]]:
    """Make one video of each folder of frames. Also return the ids of frames that stay stills, and notes.

    Frames stay stills if their folder has other images too, since a sequence is read whole.
    """
    images = Counter(video.path.rpartition("/")[0] for video in videos if video.kind == "image")
    sequences, replaced, frames = [], set[str](), set[str]()
    for folder, stills in frame_folders(videos, every).items():
        if len(stills) < images[folder]:
            frames.update(still.id for still in stills)
            continue
        replaced.update(still.id for still in stills)
        above = inner_folders(stills[0].path)[:-1]
        method = above[0] if above and stills[0].label == FAKE else ""
        sequences.append(replace(stills[0], id=folder, path=folder, method=method, kind="sequence"))
    notes = listed(
        "Folders of numbered images, each taken for one video unless you set `sequences: false`",
        [video.id for video in sequences],
        3,
    )
    return [video for video in videos if video.id not in replaced] + sequences, frames, notes


DATASET = Dataset(
    title="Own data",
    expected=EXPECTED,
    suffixes=SUFFIXES,
    recognise=recognise,
    check=check,
    read=read,
    cropped="auto",
    training_scenes=True,
    methods=lambda root, **options: [video.method for video in _read_ungrouped(root, **options).videos],
    demo_methods=("expression", "mouth", "resample", "swap"),
)
