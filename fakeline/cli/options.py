"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from fakeline.pipeline.faces.choice import DetectorName

Detector = Annotated[DetectorName, typer.Option(help="The face detector.", case_sensitive=False)]
Weights = Annotated[Path | None, typer.Option(help="Its weights, instead of downloading the published ones.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Videos at a time.", show_default="one per core")
]
