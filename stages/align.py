"""Decode the chosen frames, follow the faces and store their aligned crops."""

from pipeline.console import say
from pipeline.datasets.notes import listed
from pipeline.errors import InputError
from pipeline.extraction.crop import CropSettings
from pipeline.extraction.variants import VariantMaker
from pipeline.parquet import read_table
from pipeline.shards.faults import check_failures
from pipeline.video.selection import Selection

from .pool import pool_of
from .stage import Stage, run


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
    run("align", align)
