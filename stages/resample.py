"""Draw the rows that each protocol trains, validates and tests on."""

from fakeline.pipeline.core.console import say
from fakeline.pipeline.store.parquet import read_table, write_table
from fakeline.pipeline.sampling.draw import INDEX_COLUMNS, draw_sample
from fakeline.pipeline.sampling.rule import SamplingRule

from .common.stage import Stage, main


def resample(stage: Stage) -> None:
    index = read_table(stage.output_of("shard") / "index.parquet", "index", INDEX_COLUMNS)
    videos = read_table(stage.output_of("shard") / "videos.parquet", "videos")
    for name, rule in stage.plan["samples"].items():
        rows = draw_sample(index, videos, SamplingRule(**rule))
        write_table(stage.out / f"{name}.parquet", "sample", rows)
        fake = rows["label"].sum()
        say(f"{stage.item}, {name}: {len(rows) - fake:,} real and {fake:,} fake rows.")


if __name__ == "__main__":
    main("resample", resample)
