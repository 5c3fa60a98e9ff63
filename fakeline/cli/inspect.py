"""Looking at what a stage has stored."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from fakeline.pipeline.core.errors import InputError

from .workspace import enter_workspace, forecast_here

Stage = Literal[
    "plan", "catalog", "frames", "align", "degrade", "shard", "resample", "train", "evaluate", "report"
]


def inspect(
    stage: Annotated[Stage, typer.Argument(metavar="STAGE", help="A stage of dvc.yaml, such as align.")],
    dataset: Annotated[str | None, typer.Option(help="Only this dataset.", show_default="all")] = None,
    video: Annotated[
        str | None, typer.Option(help="One video: its id, its path or a part of either.")
    ] = None,
    run: Annotated[str | None, typer.Option(help="A run's name or a part of it, or a detector.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="An .html file or a folder.", show_default="cache/inspect")
    ] = None,
) -> None:
    """Summarise a stage's output, and write a page of pictures."""
    from ..inspection.command import build_page, page_path, parse_request
    from ..inspection.stored import StageOutputs
    from ..inspection.terminal import print_page

    here, home = Path.cwd(), enter_workspace()
    request = parse_request(StageOutputs(home, _outdated_stages(home)), stage, dataset, video, run, here)
    path = page_path(stage, request, out and here / out)
    page = build_page(stage, request)
    page.write(path)
    print_page(page)
    print(f"\nPictures: {path.as_uri()}")


def _outdated_stages(home: Path) -> set[str]:
    """Return the stages in dvc.lock that are out of date, by DVC's names such as align@ffpp.

    A stage that DVC has never run is not included, since nothing is known about it.
    """
    from fakeline.pipeline.store.dvc_lock import DvcLock
    from fakeline.stages.forecast.states import State

    stages = set(DvcLock.read(home).stages)
    # If params.yaml or a dataset cannot be read, all of them count as out of date.
    with suppress(InputError), forecast_here(home) as forecast:
        stages -= {name for name, state in forecast.states.items() if state == State.DONE}
    return {name.replace("/", "@") for name in stages}
