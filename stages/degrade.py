"""Make the low-quality variants."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from fakeline.pipeline.preprocess.degradations.kinds import VIDEO_CODEC
from fakeline.pipeline.preprocess.qualities import compressed
from fakeline.pipeline.preprocess.variants import VariantJobs, VariantPlanner
from fakeline.pipeline.shards.faults import NOT_FAILURES, check_failures
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.store.parquet import read_table

from . import align
from .common.pool import pool_of
from .common.stage import Stage, main


def jobs(
    stage: Stage, catalog: pd.DataFrame, aligned: pd.DataFrame, parts: Mapping[str, Path]
) -> Iterator[VariantJobs]:
    """Yield the jobs of each variant.

    `aligned` is the table of videos that `align` wrote, and `parts` maps a video's key to the HDF5 file with
    its crops.
    """
    for name, variant in stage.plan["variants"].items():
        kind, amount, splits = variant["kind"], variant["amount"], variant["splits"]
        if kind == VIDEO_CODEC:  # detect faces again: reusing hq's landmarks would flatter the results
            yield align.jobs(stage, compressed(catalog[catalog["split"].isin(splits)], int(amount)), name)
        else:
            planner, videos = (
                VariantPlanner(stage.item, stage.workspace.store),
                aligned[aligned["split"].isin(splits)],
            )
            yield planner.degrade(name, videos, parts, kind, amount, stage.plan["seed"])


def run(stage: Stage) -> None:
    catalog = read_table(stage.output_of("catalog") / "videos.parquet", "catalog")
    hq = ShardIndex.read(folder := stage.output_of("align"))
    catalog["chosen"] = catalog["id"].map(hq.videos.set_index("id")["chosen"]).fillna(0)
    shards = hq.index.drop_duplicates("key")
    parts = {
        key: (folder / shard).absolute() for key, shard in zip(shards["key"], shards["shard"], strict=True)
    }
    failed_before = hq.videos["id"][~hq.videos["status"].isin(NOT_FAILURES)]  # `align` has counted these
    made = []
    with pool_of(stage) as pool:
        for variant in jobs(stage, catalog, hq.videos, parts):
            dataset = variant.run(stage.workspace.store, stage.out, pool)
            dataset.summarise(name := f"{stage.item} {variant.variant}")
            to_check = dataset.videos[~dataset.videos["id"].isin(failed_before)]
            check_failures(to_check, name, stage.workspace.settings.frames.max_failed)
            made.append(dataset)
    ShardIndex.concat(made).write(stage.out)


if __name__ == "__main__":
    main("degrade", run)
