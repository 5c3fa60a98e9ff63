"""The commands `accept-missing` and `move-store`."""

from pathlib import Path
from typing import Annotated

import typer

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.errors import InputError

from .workspace import enter_workspace, forecast_here


def accept_missing(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="A dataset's name, such as ffpp.")],
) -> None:
    """Continue without a dataset's missing videos.

    If all of them are missing, the stages work from its shards.
    """
    with forecast_here(enter_workspace()) as forecast:
        workspace = forecast.workspace
        name = workspace.settings.listed_as(dataset)
        if name not in workspace.settings.roots:
            raise InputError(f"datasets.{dataset} is not set in params.yaml.")
        say(workspace.sources[name].accept_missing())


def move_store(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder on that disk.")],
) -> None:
    """Move the store and DVC's cache, which hold the crops and the weights, to another disk."""
    from fakeline.pipeline.core.files import refuse_inside
    from fakeline.pipeline.store.locks import exclusive_lock

    from ..upkeep import moving

    place, home = folder.resolve(), enter_workspace()
    with forecast_here(home) as forecast, exclusive_lock(forecast.workspace.store):
        for root in forecast.workspace.roots.values():
            if root.is_dir():
                refuse_inside(place, root)
        kept = moving.move_store(home, place)
    say(f"The store and DVC's cache are in {place}. The outputs under cache/ are links to them.")
    for old in kept:
        say(f"{old} is copied and not deleted, since another workspace may use it.")
