"""DVC's own settings, and those of them that depend on the machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .locks import has_flock


def dvc_repo(home: Path) -> Any:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(home), uninitialized=True) as repo:
            return repo
    except DvcException as error:
        raise InputError(f"DVC cannot open {home}: {error}") from error


def dvc_cache(home: Path) -> Path:
    cache = dvc_repo(home).cache  # has no folder before `dvc init`
    return Path(cache.local_cache_dir) if cache.local else home / ".dvc" / "cache"


def set_dvc_option(home: Path, name: str, value: str, level: str = "--local") -> None:
    """By default in .dvc/config.local, which git ignores."""
    command = [sys.executable, "-m", "dvc", "config", level, name, value]
    if (done := subprocess.run(command, cwd=home, capture_output=True, text=True, check=False)).returncode:
        raise InputError(f"DVC's {name} could not be set: {done.stderr.strip()}")


def fit_to_machine(home: Path) -> list[str]:
    """Set the DVC options that a cluster needs, unless already set. Returns a sentence for each change."""
    wanted = {}
    if not has_flock(home / ".dvc"):
        wanted["core.hardlink_lock"] = "true", "this file system has no flock"
    elif (shutil.which("sbatch") or "SLURM_JOB_ID" in os.environ) and "DVC_SITE_CACHE_DIR" not in os.environ:
        # DVC's site cache is a database, so it needs flock.
        place = str((home / ".dvc" / "tmp" / "site").absolute())
        wanted["core.site_cache_dir"] = place, "each of Slurm's nodes would else hash every output again"
    changes = {name: change for name, change in wanted.items() if not _setting(home, name)}
    for name, (value, _) in changes.items():
        set_dvc_option(home, name, value)
    if "core.hardlink_lock" in changes:  # DVC would mistake leftover flock files for held locks
        for leftover in ("lock", "rwlock.lock", "exps/rwlock.lock"):
            (home / ".dvc" / "tmp" / leftover).unlink(missing_ok=True)
    return [f"DVC's {name} is now {value}, as {why}." for name, (value, why) in changes.items()]


def _setting(home: Path, name: str) -> Any:
    from dvc.config import Config

    section, _, key = name.partition(".")
    return Config(str(home / ".dvc"), validate=False).get(section, {}).get(key)
