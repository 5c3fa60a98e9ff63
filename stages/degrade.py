"""Make the low-quality variants."""

from fakeline.pipeline.preprocess.qualities import inputs_of
from fakeline.pipeline.preprocess.variants import VariantMaker
from fakeline.pipeline.store.parquet import read_table
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.shards.faults import NOT_FAILURES, check_failures

from .align import crop_settings
from .common.pool import pool_of
from .common.stage import Stage, main


def degrade(stage: Stage) -> None:
    catalog = read_table(stage.output_of("catalog") / "videos.parquet", "catalog")
    aligned = stage.output_of("align")
    hq = ShardIndex.read(aligned)
    catalog["chosen"] = catalog["id"].map(hq.videos.set_index("id")["chosen"]).fillna(0)
    failed_before = hq.videos["id"][~hq.videos["status"].isin(NOT_FAILURES)]  # `align` has judged these
    made = []
    with pool_of(stage) as pool:
        maker = VariantMaker(stage.item, stage.workspace.store, stage.out, pool)
        for name, variant in stage.plan["variants"].items():
            kind, amount, videos = variant["kind"], variant["amount"], inputs_of(variant, catalog, hq.videos)
            if kind == "x264":  # faces are found afresh: borrowed landmarks would flatter the results
                dataset = maker.crop(
                    name, videos, stage.root, crop_settings(stage), stage.plan["scene_splits"]
                )
            else:
                dataset = maker.degrade(name, videos, hq, aligned, kind, amount, stage.plan["seed"])
            dataset.summarise(f"{stage.item} {name}")
            judged = dataset.videos[~dataset.videos["id"].isin(failed_before)]
            check_failures(judged, f"{stage.item} {name}", stage.workspace.settings.frames.max_failed)
            made.append(dataset)
    ShardIndex.concat(made).write(stage.out)


if __name__ == "__main__":
    main("degrade", degrade)
