"""Decode the chosen frames, track the faces and store their aligned crops."""

import pandas as pd

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.notes import listed
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.variants import VariantJobs, VariantPlanner
from fakeline.pipeline.shards.faults import check_failures
from fakeline.pipeline.store.parquet import read_table

from .common.pool import pool_of
from .common.stage import Stage, main


def jobs(stage: Stage, videos: pd.DataFrame, variant: str = "") -> VariantJobs:
    """Return a cropping job for each of `videos`: catalog rows with `chosen`, the count of frames to crop."""
    settings = CropSettings.from_plan(stage.plan["crops"], stage.workspace.face_detector)
    planner = VariantPlanner(stage.item, stage.workspace.store)
    variant = variant or stage.plan.get("variant", "hq")
    return planner.crop(variant, videos, stage.root, settings, stage.plan["scene_splits"])


def run(stage: Stage) -> None:
    videos = read_table(stage.output_of("frames") / "frames.parquet", "frames")
    videos["chosen"] = videos["proposed"].map(len)
    with pool_of(stage) as pool:
        dataset = jobs(stage, videos).run(stage.workspace.store, stage.out, pool)
    dataset.summarise(stage.item)
    check_failures(dataset.videos, stage.item, stage.workspace.settings.frames.max_failed)
    decoded = dataset.videos["frames"].to_numpy()
    miscounted = videos["id"][(decoded > 0) & (decoded != videos["packets"])].tolist()
    for note in listed(
        "Counted by decoding, because the container gave another number of frames", miscounted
    ):
        say(f"  {note}")
    if dataset.index.empty:
        raise InputError(f"No video in {stage.root} gave a face.")
    dataset.write(stage.out)


if __name__ == "__main__":
    main("align", run)
