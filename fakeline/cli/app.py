"""The list of commands. Each imports what it needs when it runs, so that `--help` answers at once."""

from typing import Annotated

import typer

from .. import __version__
from . import crops, inspect, predict, storage, upgrade, upkeep, workspace

# Help is plain text, which needs none of rich's slow imports.
app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command()(workspace.init)
app.command()(upgrade.upgrade)
app.command()(upkeep.doctor)
app.command()(upkeep.status)
app.command()(upkeep.tables)
app.command()(upkeep.prune)
app.command()(upkeep.verify)
app.command()(storage.move_store)
app.command()(storage.accept_missing)
app.command()(inspect.inspect)
app.command()(predict.predict)
app.command()(crops.extract)
app.command()(crops.export)
app.command()(crops.forge)


def _show_version(requested: bool) -> None:
    if requested:
        print(f"fakeline {__version__}")
        raise typer.Exit


@app.callback()
def fakeline(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """From deepfake videos to the tables of papers. For the tables, run `dvc repro` in a workspace."""
