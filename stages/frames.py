"""Choose each video's high-quality file and the frames to crop, counting frames without decoding."""

import pandas as pd

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.preprocess.proposal import known_counts, propose_frames
from fakeline.pipeline.preprocess.qualities import compressed, high_quality
from fakeline.pipeline.store.parquet import read_table, write_table
from fakeline.pipeline.video.selection import Selection

from .common.pool import pool_of
from .common.stage import Stage, main


def jobs(stage: Stage, catalog: pd.DataFrame) -> pd.DataFrame:
    """Return the catalog's row for the best file of each video that the plan needs."""
    videos = compressed(catalog, 40) if "variant" in stage.plan else high_quality(catalog)
    if videos.empty:
        raise InputError(f"{stage.root} has only c40 videos. The papers train on c23: download that, or raw.")
    return videos[videos["split"].isin(stage.plan["splits"])]


def run(stage: Stage) -> None:
    videos = jobs(stage, read_table(stage.output_of("catalog") / "videos.parquet", "catalog"))
    selection = Selection(stage.plan["stride"], stage.plan["budget"])
    with pool_of(stage) as pool:
        proposal = propose_frames(videos, stage.root, selection, stage.workspace.store, pool)
    write_table(stage.out / "frames.parquet", "frames", proposal)
    known_counts(stage.workspace.store).export(stage.out, set(proposal["hash"]))
    proposed = proposal["proposed"].map(len).sum()
    say(f"{stage.item}: {proposed:,} of {proposal['packets'].sum():,} frames chosen.")


if __name__ == "__main__":
    main("frames", run)
