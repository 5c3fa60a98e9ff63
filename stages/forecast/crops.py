"""The videos that a dataset's stages will crop, and which of them the store holds."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from fakeline.pipeline.core.workers import Pool, WorkerFailure
from fakeline.pipeline.preprocess.proposal import known_counts, sources_of
from fakeline.pipeline.video.selection import Selection

from .. import align, degrade, frames
from ..common.stage import Stage

SAMPLED = 12  # videos whose frames are counted to estimate a dataset's mean length


def planned_videos(stages: Mapping[str, Stage], catalog: pd.DataFrame, length: int) -> pd.DataFrame:
    """Return a row per video and variant, with the columns of `VariantJobs.preview`.

    `stages` are one dataset's, by name. Every video is assumed to have `length` frames.
    """
    selection = Selection(stages["frames"].plan["stride"], stages["frames"].plan["budget"])
    catalog = catalog.assign(frames=length, chosen=len(selection.frames(length)))
    aligned = align.jobs(stages["align"], frames.jobs(stages["frames"], catalog)).preview()
    variants = (
        degrade.jobs(stages["degrade"], catalog, aligned, defaultdict(Path)) if stages["degrade"].plan else ()
    )
    videos = pd.concat([aligned, *(variant.preview() for variant in variants)], ignore_index=True)
    return videos.assign(decoded=length * videos["needs_video"])


def typical_frames(catalog: pd.DataFrame, root: Path, pool: Pool) -> int:
    """Return the mean frame count of a few videos spread over the catalog, read from their headers."""
    present = catalog[catalog["bytes"] > 0]
    sample = present.iloc[:: max(len(present) // SAMPLED, 1)].head(SAMPLED)
    counts = [count for _, count in pool.run([source.count for source in sources_of(sample, root)])]
    return round(
        np.mean([count for count in counts if count and not isinstance(count, WorkerFailure)] or [0])
    )


def remembered_frames(catalog: pd.DataFrame, store: Path) -> int:
    """Return the mean of the frame counts in the store, for videos that are not on this machine."""
    counts = catalog["hash"].map(known_counts(store).values).dropna()
    return round(counts.mean()) if len(counts) else 0
