"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from fakeline.pipeline.faces.choice import DetectorName

Detector = Annotated[DetectorName, typer.Option(help="The face detector.", case_sensitive=False)]
Weights = Annotated[
    Path | None, typer.Option(help="The face detector's weights, instead of downloading them.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Videos to process at once.", show_default="one per core")
]
