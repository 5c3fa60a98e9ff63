"""The commands that work on any videos, with or without a workspace."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.imports import paused_gc
from fakeline.pipeline.faces.choice import DetectorChoice

from .options import CROPPED, Cropped, Detector, Jobs, Weights


def extract(
    src: Annotated[Path, typer.Argument(help="A video, an image or a folder tree of them.")],
    out: Annotated[Path, typer.Argument(help="The shard folder to write or continue.")],
    stride: Annotated[int, typer.Option(min=1, help="Take every Nth frame.")] = 5,
    budget: Annotated[
        int | None, typer.Option(min=1, help="Take at most this many frames per video.")
    ] = None,
    detector: Detector = "retinaface",
    weights: Weights = None,
    faces: Annotated[
        Literal["subject", "all"], typer.Option(help="Crop each video's main face, or every persistent face.")
    ] = "subject",
    cropped: Cropped = "auto",
    scenes: Annotated[int, typer.Option(min=0, help="Whole frames to keep per video, at 640 px.")] = 0,
    decoder: Annotated[Literal["av", "decord"], typer.Option(help="The video decoder.")] = "av",
    jobs: Jobs = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address, to crop there.")] = None,
    stall_seconds: Annotated[
        float, typer.Option(min=1, help="Give up on a video after this long without a frame.")
    ] = 300,
    space_check: Annotated[
        bool, typer.Option(help="Stop at once if the disk clearly lacks the space.")
    ] = True,
) -> None:
    """Crop aligned faces at 320 and 224 px into lossless shards."""
    with paused_gc():
        from fakeline.pipeline.preprocess import folder
        from fakeline.pipeline.preprocess.crop import CropSettings
        from fakeline.pipeline.video.selection import Selection

    settings = CropSettings(
        Selection(stride, budget),
        DetectorChoice(detector, weights),
        decoder,
        all_faces=faces == "all",
        scenes=scenes,
        cropped=CROPPED[cropped],
    )
    shards = folder.extract(
        src,
        out,
        settings,
        settings.detector.workers(jobs),
        stall_seconds=stall_seconds,
        scheduler=scheduler,
        check_space=space_check,
    )
    shards.summarise(str(out))


def export(
    out: Annotated[Path, typer.Argument(help="A shard folder.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write <video path>/<frame>.png.")],
    size: Annotated[Literal["320", "224"], typer.Option(help="The crops' side in pixels.")] = "320",
    jobs: Jobs = None,
) -> None:
    """Write a shard folder's crops as PNG files."""
    from fakeline.pipeline.shards.export import export_crops

    say(f"{folder}: {export_crops(out, folder, int(size), jobs or -1):,} files.")


def forge(
    src: Annotated[Path, typer.Argument(help="A folder tree of real videos.")],
    out: Annotated[Path, typer.Argument(help="A new folder, in which to write real/ and fake/.")],
    detector: Detector = "retinaface",
    weights: Weights = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    jobs: Jobs = None,
) -> None:
    """Make a small dataset by forging real videos with four classical methods."""
    from fakeline.pipeline.demo.forge import forge_folder

    face_detector = DetectorChoice(detector, weights)
    forge_folder(src, out, face_detector, seed=seed, jobs=face_detector.workers(jobs))
    say(f"Set datasets.own to {out} to train on it.")
