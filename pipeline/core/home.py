"""Finding the workspace that the current folder is in."""

import os
from pathlib import Path

PLAN_COMMAND = b"stages.plan"  # in the dvc.yaml of every release


def find_workspace() -> Path | None:
    """The nearest workspace, from the current folder upwards.

    A parent folder counts only if it is the user's own, because a workspace's plug-ins are code.
    """
    here = Path.cwd()
    for folder in (here, *here.parents):
        stages = folder / "dvc.yaml"
        if os.access(stages, os.R_OK) and stages.is_file() and PLAN_COMMAND in stages.read_bytes():
            return folder if folder == here or stages.stat().st_uid == os.getuid() else None
    return None


def has_own_code(workspace: Path) -> bool:
    """Workspaces before release 0.4.0 ran their own copy of the pipeline."""
    return b"-m " + PLAN_COMMAND in (workspace / "dvc.yaml").read_bytes()
