"""Choose each video's high-quality file, and propose its frames from the packets."""

from pipeline.console import say
from pipeline.errors import InputError
from pipeline.extraction.proposal import known_counts, propose_frames
from pipeline.extraction.qualities import high_quality
from pipeline.parquet import read_table, write_table
from pipeline.video.selection import Selection

from .pool import pool_of
from .stage import Stage, run


def frames(stage: Stage) -> None:
    videos = high_quality(read_table(stage.output_of("catalog") / "videos.parquet", "catalog"))
    if videos.empty:
        raise InputError(f"{stage.root} has only c40 videos. The papers train on c23: download that, or raw.")
    videos = videos[videos["split"].isin(stage.plan["splits"])]
    selection = Selection(stage.plan["stride"], stage.plan["budget"])
    with pool_of(stage) as pool:
        proposal = propose_frames(videos, stage.root, selection, stage.workspace.store, pool)
    write_table(stage.out / "frames.parquet", "frames", proposal)
    known_counts(stage.workspace.store).export(stage.out, set(proposal["hash"]))
    proposed = proposal["proposed"].map(len).sum()
    say(f"{stage.item}: {proposed:,} of {proposal['packets'].sum():,} frames proposed.")


if __name__ == "__main__":
    run("frames", frames)
