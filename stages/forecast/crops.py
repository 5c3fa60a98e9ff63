"""The videos that a dataset's plans crop, and which of them the store holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fakeline.pipeline.preprocess.crop import CropJob, CropSettings
from fakeline.pipeline.preprocess.proposal import known_counts, sources_of
from fakeline.pipeline.preprocess.qualities import high_quality, inputs_of
from fakeline.pipeline.preprocess.variants import VariantMaker
from fakeline.pipeline.plan.stages import Plan
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.shards.spool import Job
from fakeline.pipeline.shards.store import CropStore
from fakeline.pipeline.core.workers import WorkerFailure, Pool

SAMPLED = 12  # videos whose frames are counted, to stand for all


@dataclass(frozen=True)
class DryMaker(VariantMaker):
    """Finds each video's key and folder as the stages do, and crops nothing."""

    def complete(self, variant: str, videos: pd.DataFrame, jobs: Sequence[Job], store: CropStore) -> ShardIndex:
        keys = pd.Series([job.key for job in jobs], videos.index, "str")
        statuses = store.statuses()
        listed = videos.assign(
            variant=variant,
            key=keys,
            folder=str(store.folder),
            expected=np.array([job.expected_bytes for job in jobs], np.int64),
            todo=~keys.isin(list(statuses)) & (videos["bytes"] > 0),
            status=[statuses.get(key, "ok") for key in keys],
            crops=videos["chosen"],
            cropped=np.array([isinstance(job, CropJob) for job in jobs], bool),
        )
        return ShardIndex(listed, listed[["key"]].assign(shard=""))


def planned_videos(
    maker: DryMaker, plans: Mapping[str, Plan], catalog: pd.DataFrame, settings: CropSettings, frames: int
) -> pd.DataFrame:
    """A row per video and variant, with its `key`, the store's `folder` and whether it is still `todo`.

    `plans` are the dataset's, by stage. The work is reckoned as if each video had `frames` frames: those
    `decoded`, those `chosen`, and the bytes `expected`.
    """
    catalog = catalog.assign(frames=frames, decoded=frames, chosen=len(settings.selection.frames(frames)))
    best, nowhere, scene_splits = high_quality(catalog), Path(), plans["align"]["scene_splits"]
    hq = maker.crop(
        "hq", best[best["split"].isin(plans["frames"]["splits"])], nowhere, settings, scene_splits
    )
    made = [hq.videos]
    for name, variant in plans["shard"]["variants"].items():
        kind, amount, videos = variant["kind"], variant["amount"], inputs_of(variant, catalog, hq.videos)
        if kind == "x264":
            made.append(maker.crop(name, videos, nowhere, settings, scene_splits).videos)
        else:
            videos = videos.assign(decoded=0)
            made.append(
                maker.degrade(name, videos, hq, nowhere, kind, amount, plans["degrade"]["seed"]).videos
            )
    return pd.concat(made, ignore_index=True)


def typical_frames(catalog: pd.DataFrame, root: Path, pool: Pool) -> int:
    """The mean length of a few videos, spread over the catalog, from their headers."""
    present = catalog[catalog["bytes"] > 0]
    sample = present.iloc[:: max(len(present) // SAMPLED, 1)].head(SAMPLED)
    counts = [count for _, count in pool.run([source.count for source in sources_of(sample, root)])]
    return round(np.mean([count for count in counts if count and not isinstance(count, WorkerFailure)] or [0]))


def remembered_frames(catalog: pd.DataFrame, store: Path) -> int:
    """The same for videos that are not on this machine."""
    counts = catalog["hash"].map(known_counts(store).values).dropna()
    return round(counts.mean()) if len(counts) else 0
