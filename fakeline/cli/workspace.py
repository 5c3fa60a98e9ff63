"""Making a workspace, and entering the one that a command is run in."""

import os
import shutil
import subprocess
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated

import typer

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.home import find_workspace, has_own_code

from .. import __version__
from ..template import write_workspace

if TYPE_CHECKING:
    from fakeline.pipeline.plan.settings import Settings
    from fakeline.stages.forecast.forecast import Forecast


def enter_workspace() -> Path:
    """Change into the enclosing workspace and return it. Resolve the user's paths before calling this."""
    workspace = find_workspace()
    if workspace is None:
        raise InputError(
            f"{Path.cwd()} is not in a Fakeline workspace. "
            "Change into one, or make one with `fakeline init DIR`."
        )
    if has_own_code(workspace):
        raise InputError(
            f"{workspace} was made by an earlier release of Fakeline. Run `fakeline upgrade` in it."
        )
    os.chdir(workspace)
    return workspace


def forecast_here(home: Path, settings: "Settings | None" = None) -> AbstractContextManager["Forecast"]:
    """Open the workspace's forecast for `settings`, which default to those in params.yaml."""
    from fakeline.pipeline.plan.params import load_settings
    from fakeline.pipeline.plan.workspace import Workspace
    from fakeline.stages.forecast.forecast import forecast_of

    return forecast_of(Workspace(settings or load_settings(home / "params.yaml"), home))


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Make a workspace: a git and DVC repository with the settings, the stages and plugins/."""
    from fakeline.pipeline.store.dvc_config import fit_to_machine

    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Name a new one.")
    if not shutil.which("git"):
        raise InputError("A workspace is a git repository, and git is not installed.")
    write_workspace(folder)
    _commit(folder)
    for change in fit_to_machine(folder):
        say(change)

    steps = [f"cd {quote(str(folder))}", "dvc repro"]
    programs = Path(sys.executable).parent
    if Path(shutil.which("python") or "").parent != programs:
        steps.insert(0, f'export PATH={quote(str(programs))}:"$PATH"  # the stages call `python`')
    say(
        "\n  ".join([f"{folder} is a workspace. Name your datasets in params.yaml, or try the demo:", *steps])
    )


def _commit(folder: Path) -> None:
    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)

    def must(*arguments: str) -> None:
        if (done := git(*arguments)).returncode:
            raise InputError(f"{folder} has its files, but git could not commit them:\n{done.stderr.strip()}")

    must("init")
    must("add", "--force", ".")  # whatever the user's global ignore list says
    known = git("var", "GIT_COMMITTER_IDENT").returncode == 0
    identity = [] if known else ["-c", "user.name=Fakeline", "-c", "user.email="]
    must(*identity, "commit", "--message", f"Start from Fakeline {__version__}")
