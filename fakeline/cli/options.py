"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fakeline.pipeline.faces.choice import DetectorName

Detector = Annotated[DetectorName, typer.Option(help="The face detector.", case_sensitive=False)]
Weights = Annotated[
    Path | None, typer.Option(help="The face detector's weights, instead of downloading them.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Videos to process at once.", show_default="one per core")
]
Cropped = Annotated[
    Literal["auto", "true", "false"],
    typer.Option(
        help="Whether the files are face crops already, which are only resized. auto judges each image.",
        case_sensitive=False,
    ),
]
CROPPED: dict[str, bool | Literal["auto"]] = {"auto": "auto", "true": True, "false": False}
