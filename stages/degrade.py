"""Make the low-quality variants."""

from pipeline.extraction.qualities import compressed
from pipeline.extraction.variants import VariantMaker
from pipeline.parquet import read_table
from pipeline.shards.dataset import Dataset

from .align import crop_settings
from .stage import Stage, run


def degrade(stage: Stage) -> None:
    catalog = read_table(stage.output_of("catalog") / "videos.parquet", "catalog")
    aligned = stage.output_of("align")
    hq = Dataset.read(aligned)
    maker = VariantMaker(stage.item, stage.workspace.store, stage.out, stage.workspace.jobs)
    made = []
    for name, variant in stage.plan["variants"].items():
        kind, amount, splits = variant["kind"], variant["amount"], variant["splits"]
        if kind == "x264":  # faces are found afresh: borrowed landmarks would flatter the results
            videos = compressed(catalog[catalog["split"].isin(splits)], int(amount))
            made.append(
                maker.crop(name, videos, stage.root, crop_settings(stage), stage.plan["scene_splits"])
            )
        else:
            videos = hq.videos[hq.videos["split"].isin(splits)]
            made.append(maker.degrade(name, videos, hq, aligned, kind, amount, stage.plan["seed"]))
        made[-1].summarise(f"{stage.item} {name}")
    Dataset.concat(made).write(stage.out)


if __name__ == "__main__":
    run("degrade", degrade)
