"""Scoring new videos with a trained detector."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from fakeline.pipeline.core.home import find_workspace
from fakeline.pipeline.core.imports import paused_gc

from .options import CROPPED, Cropped, Jobs


def predict(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Videos, images or folders of them.")
    ],
    run: Annotated[str, typer.Option(help="A detector's name, a run's name or folder, or a weights file.")],
    form: Annotated[Literal["table", "csv", "json"], typer.Option("--format")] = "table",
    per: Annotated[
        Literal["video", "face", "frame"], typer.Option(help="What each row describes. JSON has all three.")
    ] = "video",
    timeline: Annotated[Path | None, typer.Option(help="Chart each file's scores into this folder.")] = None,
    annotate: Annotated[
        Path | None, typer.Option(help="Write copies with the faces marked into this folder.")
    ] = None,
    stride: Annotated[
        int | None, typer.Option(min=1, help="Score every Nth frame.", show_default="as in training")
    ] = None,
    cropped: Cropped = "auto",
    face_weights: Annotated[
        Path | None, typer.Option(help="The face detector's weights.", show_default="faces.weights")
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="auto, cpu, mps, cuda or cuda:N.", show_default="hardware.device")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Score videos and images with a trained detector."""
    with paused_gc():
        from fakeline.pipeline.core.errors import InputError
        from fakeline.pipeline.core.files import refuse_inside
        from fakeline.pipeline.core.workers import Pool
        from fakeline.pipeline.plan.params import load_settings
        from fakeline.pipeline.plan.settings import Settings
        from fakeline.pipeline.video.selection import Selection

        from ..prediction import cropping, scoring, text
        from ..prediction.run import TrainedRun

    workspace = find_workspace()
    settings = load_settings(workspace / "params.yaml") if workspace else Settings()
    trained = TrainedRun.find(run, workspace)
    if workspace and settings.faces.weights and trained.about["crops"]["detector"] != "mtcnn":
        face_weights = face_weights or workspace / Path(settings.faces.weights).expanduser()
    hardware = settings.hardware.model_copy(update={"device": device or settings.hardware.device})
    recipe = cropping.crop_settings(trained, face_weights, hardware.device, CROPPED[cropped])
    if stride:
        recipe = replace(recipe, selection=Selection(stride))
    files = cropping.find_inputs(paths)
    for out in filter(None, (timeline, annotate)):
        for path in paths:
            refuse_inside(out, path)
        out.mkdir(parents=True, exist_ok=True)

    pool = Pool(recipe.detector.workers(jobs or hardware.jobs), hardware.stall_seconds)
    predictions = scoring.predict(files, trained, recipe, hardware, pool)

    if form == "table":
        text.print_table(predictions, trained, per)
    else:
        print(
            text.as_csv(predictions, trained, per) if form == "csv" else text.as_json(predictions, trained),
            end="",
        )
    if timeline or annotate:
        from ..prediction.pictures import write_pictures

        write_pictures(predictions, trained, timeline, annotate)
    if all(prediction.status not in ("ok", "no_face") for prediction in predictions):
        raise InputError("None of the files could be read.")
