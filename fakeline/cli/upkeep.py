"""The commands that look after a workspace."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.home import find_workspace

from .workspace import enter_workspace, forecast_here

if TYPE_CHECKING:
    from fakeline.pipeline.plan.settings import Settings


def status() -> None:
    """Show each stage's state and size, and the work left with its time and disk."""
    from fakeline.pipeline.core.text import show

    from ..upkeep.status import status_lines

    with forecast_here(enter_workspace()) as forecast:
        show(status_lines(forecast))


def doctor() -> None:
    """Check this machine for the plan, and fetch the weights and split files that it needs.

    Exits with 1 if `dvc repro` would fail.
    """
    from fakeline.pipeline.core.text import show
    from fakeline.stages.forecast.checks import examine

    failed = False
    with forecast_here(enter_workspace()) as forecast:
        for topic, level, text in examine(forecast, thorough=True):
            show(f"{topic:<14} {level:<8} {text}".split("\n"))
            failed |= level == "error"
    raise typer.Exit(failed)


def tables(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Tables, such as famdnet_t5. Default: all."),
    ] = None,
) -> None:
    """Show the tables so far, from the runs that have finished. Safe to run during `dvc repro`."""
    from fakeline.pipeline.core.text import show
    from fakeline.pipeline.plan.layout import ReportLayout
    from fakeline.pipeline.report.results import Results
    from fakeline.pipeline.report.sheet import Sheet
    from fakeline.pipeline.store.locks import shared_lock
    from fakeline.stages.common.stage import CACHE

    from ..upkeep.prune import SCRATCH
    from ..upkeep.tables import choose_tables, evaluations_for, score_so_far, sheet_lines

    with forecast_here(enter_workspace()) as forecast, shared_lock(store := forecast.workspace.store):
        layout = ReportLayout.model_validate(forecast.plan("report"))
        chosen = choose_tables(layout, names or [])
        if waiting := [name for name in layout.datasets if not forecast.is_sampled(name)]:
            raise InputError(
                f"No tables yet: sampling of {', '.join(waiting)} is not finished for the present settings. "
                "`dvc repro` does it, and `fakeline status` shows what is left."
            )
        if forecast.workspace.from_shards:
            show([forecast.workspace.shards_notice, ""])
        (store / SCRATCH).mkdir(exist_ok=True)
        with TemporaryDirectory(dir=store / SCRATCH) as root:  # on the store's disk, so that hardlinks work
            score_so_far(forecast, evaluations_for(layout, chosen.values()), Path(root))
            results = Results(layout, CACHE, Path(root))
            for table in chosen.values():
                show(sheet_lines(Sheet.of(results, table)))


def prune(
    delete: Annotated[bool, typer.Option("--delete", help="Delete it, instead of only listing it.")] = False,
) -> None:
    """List stored work that no plan, branch, tag or experiment uses."""
    from fakeline.pipeline.core.text import show
    from fakeline.pipeline.store import locks
    from fakeline.pipeline.store.place import store_of

    from ..upkeep import prune as pruning
    from ..upkeep.in_use import UsedWork

    home = enter_workspace()
    store, used = store_of(home), UsedWork()
    with locks.exclusive_lock(store) if delete else nullcontext():
        running = not delete and locks.in_use(store)
        used.add_versions(home)
        for settings in _current_settings():
            with forecast_here(home, settings) as forecast:
                used.add_plan(forecast)
        found = pruning.find_unused(store, used) + ([] if running else pruning.find_leftovers(store))
        show(pruning.prune_lines(found, used, delete))
        if delete and found:
            pruning.delete(found)
            show(["Deleted."])
        elif running:
            show(["A stage is running, and `--delete` refuses until it ends."])


def verify(
    path: Annotated[Path | None, typer.Argument(help="A shard folder. Default: the workspace.")] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Set damaged files aside, so that they are made again.")
    ] = False,
) -> None:
    """Read every stored file, and report any damage. Exits with 1 if there is some."""
    from fakeline.pipeline.core.text import counted, show

    if path is None or path.resolve() == find_workspace():
        problems, advice = _verify_workspace(repair)
    else:
        problems, advice = _verify_folder(path, repair)
    show([*problems, f"{counted(len(problems), 'problem')}. {advice}" if problems else "No problems."])
    raise typer.Exit(bool(problems))


def _verify_workspace(repair: bool) -> tuple[list[str], str]:
    from fakeline.pipeline.store.locks import exclusive_lock, shared_lock
    from fakeline.pipeline.store.place import store_of

    from ..upkeep.verify import check_workspace

    home = enter_workspace()
    with (exclusive_lock if repair else shared_lock)(store_of(home)):
        problems = check_workspace(home, repair)
    return problems, f"To rebuild: {'' if repair else 'fakeline verify --repair; '}dvc repro"


def _verify_folder(folder: Path, repair: bool) -> tuple[list[str], str]:
    from fakeline.pipeline.shards.index import SHARDS
    from fakeline.pipeline.shards.store import CropStore
    from fakeline.pipeline.shards.verify import check_folder, check_store

    if not (folder / SHARDS).is_dir() and not (folder / "index.parquet").exists():
        raise InputError(
            f"{folder} is not a shard folder. To check a workspace, run `fakeline verify` in it."
        )
    problems = check_folder(folder)
    if not CropStore(folder / SHARDS).spools.exists():
        return problems, (
            "If the folder is a copy, copy it again. "
            "If it is a stage's output, run in its workspace: fakeline verify --repair; dvc repro"
        )
    if repair:
        check_store(folder, repair=True)
    steps = "Run" if repair else "Run this again with --repair, and then"
    return problems, f"{steps} the `fakeline extract` that made the folder."


def _current_settings() -> list["Settings"]:
    """Return the settings in params.yaml and, if they differ, those that `plan` last ran with."""
    from fakeline.pipeline.core.files import read_json
    from fakeline.pipeline.plan.params import load_settings
    from fakeline.pipeline.plan.settings import Settings
    from fakeline.stages.common.stage import SETTINGS

    written = load_settings(Path("params.yaml"))
    begun = Settings(**read_json(SETTINGS)) if SETTINGS.exists() else written
    return [written] if begun == written else [written, begun]
