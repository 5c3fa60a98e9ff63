"""A catalogued dataset's variants: its videos cropped, compressed and cropped, or its crops degraded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..code import code_digest
from ..degradation.kinds import code_of
from ..errors import PASSING
from ..files import digest
from ..shards.dataset import SHARDS, Dataset
from ..shards.faults import ask_for_retry
from ..shards.space import estimate_bytes
from ..shards.spool import Job
from ..shards.store import CropStore
from ..workers import Pool
from .crop import CropJob, CropSettings
from .degrade import DegradeJob
from .proposal import sources_of
from .recipe import crop_recipe

LISTED = [
    "id",
    "path",
    "member",
    "label",
    "method",
    "group",
    "original",
    "split",
    "quality",
    "mask",
    "hash",
    "bytes",
    "crf",
]


@dataclass(frozen=True)
class VariantMaker:
    dataset: str
    store: Path
    out: Path  # gets links to the parts
    pool: Pool

    def crop(
        self, variant: str, videos: pd.DataFrame, root: Path, settings: CropSettings, scene_splits: list[str]
    ) -> Dataset:
        """`videos` are rows of the catalog, with the `crf` to re-encode each at, if any, and about how
        many frames will be `chosen`.

        Whole frames are large, and are kept only for the videos of `scene_splits`.
        """
        without_scenes = replace(settings, scenes=0)
        recipe = crop_recipe(without_scenes)
        jobs = []
        for video, source in zip(videos.itertuples(), sources_of(videos, root), strict=True):
            crf = None if pd.isna(video.crf) else int(video.crf)
            own = settings if video.split in scene_splits else without_scenes
            key = digest(video.hash or video.id, recipe, crf, own.scenes)
            expected = estimate_bytes(video.chosen, own.scenes)
            jobs.append(CropJob(key, video.bytes + 1, source, own, crf, expected))
        return self.complete(variant, videos, jobs, recipe)

    def degrade(
        self,
        variant: str,
        videos: pd.DataFrame,
        hq: Dataset,
        folder: Path,
        kind: str,
        amount: float,
        seed: int,
    ) -> Dataset:
        """`videos` are rows of `hq.videos`, whose shards are in `folder`."""
        recipe = [kind, amount, seed, code_of(kind), code_digest("pipeline/extraction/degrade.py")]
        shards = hq.index.groupby("key")["shard"].first()
        usable = videos[videos["status"] == "ok"]
        jobs = [
            DegradeJob(
                digest(key, recipe),
                crops,
                folder / shards[key],
                key,
                kind,
                amount,
                seed,
                estimate_bytes(crops),
            )
            for key, crops in zip(usable["key"], usable["crops"], strict=True)
        ]
        degraded = self.complete(variant, usable, jobs, recipe)
        excluded = videos[videos["status"] != "ok"].assign(variant=variant)
        return Dataset(pd.concat([degraded.videos, excluded]).sort_values("id"), degraded.index)

    def folder_of(self, recipe: object) -> Path:
        return self.store / "crops" / self.dataset / digest(recipe)

    def complete(self, variant: str, videos: pd.DataFrame, jobs: Sequence[Job], recipe: object) -> Dataset:
        folder = self.folder_of(recipe)
        listed = videos[LISTED].assign(
            variant=variant, key=pd.Series([job.key for job in jobs], videos.index, "str")
        )
        outcomes, crops = CropStore(folder / SHARDS).complete(jobs, f"{self.dataset} {variant}", self.pool)
        dataset = Dataset.join(listed, outcomes, crops)
        if (dataset.videos["status"] == PASSING).any():
            ask_for_retry(self.store, self.dataset)
        dataset.link_shards(folder, self.out)
        return dataset
