"""Finding the workspace that the current folder is in."""

import os
from pathlib import Path

PLAN_COMMAND = b"stages.plan"  # in the dvc.yaml of every release


def find_workspace() -> Path | None:
    """Return the nearest workspace, searching from the current folder upwards.

    A parent folder counts only if the user owns its dvc.yaml, because a workspace's plug-ins are code.
    """
    here = Path.cwd()
    for folder in (here, *here.parents):
        stages = folder / "dvc.yaml"
        if os.access(stages, os.R_OK) and stages.is_file() and PLAN_COMMAND in stages.read_bytes():
            return folder if folder == here or stages.stat().st_uid == os.getuid() else None
    return None


def has_own_code(workspace: Path) -> bool:
    """Return whether the workspace runs its own copy of the pipeline, as before release 0.4.0."""
    return b"-m " + PLAN_COMMAND in (workspace / "dvc.yaml").read_bytes()
