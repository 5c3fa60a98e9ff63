"""A dataset's catalog as far as it can be known without hashing many videos."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from fakeline.pipeline.core.memo import Memo
from fakeline.pipeline.datasets.catalog import draw_splits
from fakeline.pipeline.datasets.dataset import Listing
from fakeline.pipeline.datasets.hashing import QUICK_TO_HASH, readable_stamp
from fakeline.pipeline.datasets.layout import base_folder
from fakeline.pipeline.datasets.sequences import FOLDER_HASHES, folder_stamp
from fakeline.pipeline.plan.workspace import Workspace


@dataclass(frozen=True)
class Inventory:
    videos: pd.DataFrame  # the catalog's columns; `hash` is "" where it is not known
    unhashed: int = 0  # files not hashed yet; if 0, `videos` is exactly the catalog
    assumed_frames: int = 0  # per video, if the listing is the dataset's own estimate


def take_inventory(workspace: Workspace, name: str) -> Inventory | None:
    """List a dataset's videos. Returns None if they are synthetic and not generated yet."""
    source, root, store = workspace.sources[name], workspace.roots[name], workspace.store
    if source.from_shards and (
        not workspace.synthetic or source.saved.about["splits"] == source.settings["splits"]
    ):
        return Inventory(source.catalog().videos)
    if workspace.synthetic and not root.exists():
        return None
    source.check()
    base, known = base_folder(root), Memo(store / f"hashes-{name}.jsonl")
    if (
        not workspace.synthetic
        and source.dataset.estimate
        and (estimate := source.dataset.estimate(root, store))
    ):
        listing, length = estimate
        videos = _table(listing, [""] * len(listing.videos), [1] * len(listing.videos), source.shares)
        return Inventory(videos, len(videos), length)

    listing = source.listing()
    paths = {
        path for video in listing.videos if video.kind != "sequence" for path in (video.path, video.mask)
    }
    stamps = {path: stamp for path in paths - {""} if (stamp := readable_stamp(base / path))}
    hashed = known.values
    if folders := [v.path for v in listing.videos if v.kind == "sequence" and v.id not in listing.contents]:
        stamps |= {path: stamp for path in folders if (stamp := folder_stamp(base / path))}
        hashed = hashed | {key: content[0] for key, content in Memo(store / FOLDER_HASHES).values.items()}
    unhashed = [size for key, size in stamps.values() if key not in hashed]
    if sum(unhashed) <= QUICK_TO_HASH:
        return Inventory(source.catalog(listing).videos)
    contents = {path: (hashed.get(key, ""), size) for path, (key, size) in stamps.items()}
    found = [listing.contents.get(video.id) or contents.get(video.path, ("", 0)) for video in listing.videos]
    hashes, sizes = zip(*found, strict=True)
    return Inventory(_table(listing, list(hashes), list(sizes), source.shares), len(unhashed))


def _table(listing: Listing, hashes: list[str], sizes: list[int], splits: dict[str, Any]) -> pd.DataFrame:
    """Build a provisional catalog. Its splits are final unless hashing finds copies to keep together."""
    videos = pd.DataFrame(map(asdict, listing.videos)).assign(hash=hashes, bytes=sizes)
    videos["split"] = videos["split"].fillna("").astype("str")
    return videos.assign(split=draw_splits(videos, listing, [], **splits)[0])
