"""Draw the rows that each protocol trains, validates and tests on."""

from fakeline.pipeline.core.console import say
from fakeline.pipeline.sampling.draw import INDEX_COLUMNS, draw_sample
from fakeline.pipeline.sampling.rule import SamplingRule
from fakeline.pipeline.store.parquet import read_table, write_table

from .common.stage import Stage, main


def jobs(stage: Stage) -> dict[str, SamplingRule]:
    """Return the rule of each sample to draw, by the sample's name."""
    return {name: SamplingRule(**rule) for name, rule in stage.plan.get("samples", {}).items()}


def run(stage: Stage) -> None:
    index = read_table(stage.output_of("shard") / "index.parquet", "index", INDEX_COLUMNS)
    videos = read_table(stage.output_of("shard") / "videos.parquet", "videos")
    for name, rule in jobs(stage).items():
        rows = draw_sample(index, videos, rule)
        write_table(stage.out / f"{name}.parquet", "sample", rows)
        fake = rows["label"].sum()
        say(f"{stage.item}, {name}: {len(rows) - fake:,} real and {fake:,} fake rows.")


if __name__ == "__main__":
    main("resample", run)
