"""Decode the chosen frames, follow the faces and store their aligned crops."""

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.notes import listed
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.variants import VariantMaker
from fakeline.pipeline.store.parquet import read_table
from fakeline.pipeline.shards.faults import check_failures
from fakeline.pipeline.video.selection import Selection

from .common.pool import pool_of
from .common.stage import Stage, main


def crop_settings(stage: Stage) -> CropSettings:
    """Every persistent face is stored, so that cropping reads no label, mask or split."""
    crops = stage.plan["crops"]
    return CropSettings(
        Selection(crops["stride"], crops["budget"]),
        stage.workspace.face_detector,
        crops["decoder"],
        crops["margin"],
        all_faces=True,
        scenes=crops["scenes"],
    )


def align(stage: Stage) -> None:
    videos = read_table(stage.output_of("frames") / "frames.parquet", "frames")
    videos["chosen"] = videos["proposed"].map(len)
    with pool_of(stage) as pool:
        maker = VariantMaker(stage.item, stage.workspace.store, stage.out, pool)
        dataset = maker.crop("hq", videos, stage.root, crop_settings(stage), stage.plan["scene_splits"])
    dataset.summarise(stage.item)
    check_failures(dataset.videos, stage.item, stage.workspace.settings.frames.max_failed)
    decoded = dataset.videos["frames"].to_numpy()
    miscounted = videos["id"][(decoded > 0) & (decoded != videos["packets"])].tolist()
    for note in listed("Counted by decoding, as the packets proposed another number of frames", miscounted):
        say(f"  {note}")
    if dataset.index.empty:
        raise InputError(f"No video in {stage.root} gave a face.")
    dataset.write(stage.out)


if __name__ == "__main__":
    main("align", align)
