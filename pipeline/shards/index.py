"""A shard folder: `shards/`, `index.parquet` with a row per crop, `videos.parquet` with one per video."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..core.console import say
from ..core.errors import RETRYABLE_FAILURE, InputError
from ..core.files import link
from ..store.parquet import read_table, write_table
from .damage import check_rows

SHARDS = "shards"
# The video columns that each crop's row repeats, if the videos have them.
INHERITED = ["id", "path", "variant", "label", "method", "group", "split", "key"]


def is_face_crop(index: pd.DataFrame) -> pd.Series:
    """Return which rows were face crops already. No detector looked at those, so they have no score."""
    return index["score"].isna()


@dataclass
class ShardIndex:
    videos: pd.DataFrame
    index: pd.DataFrame

    @classmethod
    def join(cls, listed: pd.DataFrame, outcomes: pd.DataFrame, crops: pd.DataFrame) -> "ShardIndex":
        """Attach to each listed video the outcome and crops of its `key`. Identical files share them."""
        videos = listed.merge(outcomes.drop(columns="part"), on="key", validate="many_to_one")
        # A file that was hashed did exist, so its disk may be only temporarily unavailable.
        videos.loc[(videos["status"] == "missing") & (videos["hash"] != ""), "status"] = RETRYABLE_FAILURE
        index = videos[videos.columns.intersection(INHERITED)].merge(crops, on="key")
        return cls(videos, index.assign(shard=f"{SHARDS}/" + index["shard"]))

    @classmethod
    def concat(cls, datasets: Iterable["ShardIndex"]) -> "ShardIndex":
        videos, indexes = zip(*((dataset.videos, dataset.index) for dataset in datasets), strict=True)
        return cls(pd.concat(videos, ignore_index=True), pd.concat(indexes, ignore_index=True))

    @classmethod
    def read(cls, folder: Path) -> "ShardIndex":
        if not (folder / "index.parquet").is_file():
            raise InputError(f"{folder} is not a shard folder: it has no index.parquet.")
        return cls(
            read_table(folder / "videos.parquet", "videos"), read_table(folder / "index.parquet", "index")
        )

    def write(self, folder: Path) -> None:
        write_table(folder / "videos.parquet", "videos", self.videos)
        write_table(folder / "index.parquet", "index", self.index)

    def list_missing(self, catalog: pd.DataFrame, splits: dict[str, list[str]]) -> None:
        """Add a "missing" row for each video in a variant's `splits` that has no file in that quality."""
        listed = catalog.drop_duplicates("id")[catalog.columns.intersection(self.videos.columns)]
        blank = {
            "status": "missing",
            "reason": "not downloaded in this quality",
            "frames": 0,
            "chosen": 0,
            "crops": 0,
        }
        blank |= dict.fromkeys(("path", "member", "quality", "hash", "key"), "")
        for variant, wanted in splits.items():
            present = self.videos["id"][self.videos["variant"] == variant]
            missing = listed[listed["split"].isin(wanted) & ~listed["id"].isin(present)]
            self.videos = pd.concat(
                [self.videos, missing.assign(variant=variant, **blank)], ignore_index=True
            )

    def link_shards(self, source: Path, folder: Path) -> None:
        """Link the parts that the index names from the folder `source`, which holds them under SHARDS."""
        for shard in self.index["shard"].unique():
            link(source / shard, folder / shard)

    def verify(self, folder: Path) -> None:
        """Check that every part opens and lists the images that the index names, without reading them."""
        for shard, rows in self.index.groupby("shard"):
            check_rows(folder / str(shard), rows)

    def summarise(self, title: str, most: int = 10) -> None:
        excluded = self.videos[self.videos["status"] != "ok"]
        usable = len(self.videos) - len(excluded)
        say(f"{title}: {len(self.index):,} crops from {usable:,} of {len(self.videos):,} videos.")
        if given := self.videos["key"].isin(self.index["key"][is_face_crop(self.index)]).sum():
            say(f"  Face crops already, and only resized: {given:,} of them.")
        for video in excluded.head(most).itertuples():
            name = f"{video.path} {getattr(video, 'member', '')}".rstrip()
            say(f"  {name}: {video.status}: {video.reason}")
        if len(excluded) > most:
            say(f"  and {len(excluded) - most:,} more, all in videos.parquet")
