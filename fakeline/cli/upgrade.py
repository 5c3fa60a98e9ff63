"""Converting a workspace of an earlier release."""

import os
from pathlib import Path

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.home import find_workspace


def upgrade() -> None:
    """Convert a workspace from before 0.4.0, keeping its store, its settings and your own code."""
    from fakeline.pipeline.core.text import show

    from ..upkeep.upgrade import command

    if (home := find_workspace()) is None:
        raise InputError(f"{Path.cwd()} is not in a Fakeline workspace. Change into the one to upgrade.")
    os.chdir(home)
    show(command.upgrade(home))
