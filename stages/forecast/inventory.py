"""A dataset's catalog as far as it can be known without hashing many videos."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fakeline.pipeline.datasets import base_folder
from fakeline.pipeline.datasets.dataset import Listing
from fakeline.pipeline.datasets.catalog import draw_splits
from fakeline.pipeline.datasets.hashing import file_stamp
from fakeline.pipeline.datasets.record import Video
from fakeline.pipeline.datasets.walk import walk
from fakeline.pipeline.datasets.wilddeepfake import ARCHIVES, FOLDERS, TEST_SEQUENCES
from fakeline.pipeline.core.memo import Memo
from fakeline.pipeline.plan.workspace import Workspace

# WildDeepfake as published. Listing its sequences means reading every archive.
WILD_SEQUENCES = {"real_train": 3409, "fake_train": 3099} | TEST_SEQUENCES
WILD_FRAMES = 161
FEW_BYTES = 250e6  # are hashed at once


@dataclass(frozen=True)
class Inventory:
    videos: pd.DataFrame  # the catalog's columns; `hash` is "" where it is not known
    unhashed: int = 0  # files; with none, this is exactly the catalog
    assumed_frames: int = 0  # of each video, if the videos were not listed but assumed


def take_inventory(workspace: Workspace, name: str) -> Inventory | None:
    """None for synthetic videos that are not made yet."""
    source, root, store = workspace.sources[name], workspace.roots[name], workspace.store
    if source.from_shards and (
        not workspace.synthetic or source.saved.about["splits"] == source.settings["splits"]
    ):
        return Inventory(source.catalog().videos)
    if workspace.synthetic and not root.exists():
        return None
    source.check()
    base, known = base_folder(root), Memo(store / f"hashes-{name}.jsonl")
    if name == "wilddeepfake" and not workspace.synthetic and _has_unread_sequences(root, store):
        listing = _published_wilddeepfake()
        videos = _table(listing, [""] * len(listing.videos), [1] * len(listing.videos), source.shares)
        return Inventory(videos, len(videos), WILD_FRAMES)

    listing = source.listing()
    paths = {
        path for video in listing.videos if video.kind != "sequence" for path in (video.path, video.mask)
    }
    stamps = {path: stamp for path in paths - {""} if (stamp := _readable_stamp(base / path))}
    unhashed = [size for key, size in stamps.values() if key not in known]
    if sum(unhashed) <= FEW_BYTES:
        return Inventory(source.catalog(listing).videos)
    contents = {path: (known.values.get(key, ""), size) for path, (key, size) in stamps.items()}
    found = [listing.contents.get(video.id) or contents.get(video.path, ("", 0)) for video in listing.videos]
    hashes, sizes = zip(*found, strict=True)
    return Inventory(_table(listing, list(hashes), list(sizes), source.shares), len(unhashed))


def _readable_stamp(path: Path) -> tuple[str, int] | None:
    return file_stamp(path) if os.access(path, os.R_OK) else None


def _table(listing: Listing, hashes: list[str], sizes: list[int], splits: dict[str, Any]) -> pd.DataFrame:
    """The splits are the catalog's, unless it finds copies that it must keep together."""
    videos = pd.DataFrame(map(asdict, listing.videos)).assign(hash=hashes, bytes=sizes)
    videos["split"] = videos["split"].fillna("").astype("str")
    return videos.assign(split=draw_splits(videos, listing, [], **splits)[0])


def _has_unread_sequences(root: Path, store: Path) -> bool:
    read = {key for memo in store.glob("sequences-*.jsonl") for key in Memo(memo).values}
    stamps = (_readable_stamp(root / path) for path in walk(root) if path.lower().endswith(ARCHIVES))
    return not read or sum(size for key, size in filter(None, stamps) if key not in read) > FEW_BYTES


def _published_wilddeepfake() -> Listing:
    videos = [
        Video(f"{folder}/{n}", folder, label, f"{folder}/{n}", split=split, kind="sequence")
        for folder, (label, split) in FOLDERS.items()
        for n in range(WILD_SEQUENCES[folder])
    ]
    return Listing(videos, [], drawable=("val",))
