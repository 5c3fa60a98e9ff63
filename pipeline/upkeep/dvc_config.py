"""DVC's own settings, and those of them that depend on the machine."""

import os
import shutil
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

from ..errors import InputError
from ..store.locks import has_flock


def dvc_cache(home: Path) -> Path:
    return home / ".dvc" / Path(_setting(home, "cache.dir") or "cache").expanduser()


def set_locally(home: Path, name: str, value: str) -> None:
    """In .dvc/config.local, which git ignores."""
    command = [sys.executable, "-m", "dvc", "config", "--local", name, value]
    if (done := subprocess.run(command, cwd=home, capture_output=True, text=True, check=False)).returncode:
        raise InputError(f"DVC's {name} could not be set: {done.stderr.strip()}")


def fit_to_machine(home: Path) -> list[str]:
    """Set what a cluster needs, unless the user has. Returns a sentence for each change."""
    wanted = {}
    if not has_flock(home / ".dvc"):
        wanted["core.hardlink_lock"] = "true", "this file system has no flock"
    elif (shutil.which("sbatch") or "SLURM_JOB_ID" in os.environ) and "DVC_SITE_CACHE_DIR" not in os.environ:
        # A database, which needs flock.
        place = str((home / ".dvc" / "tmp" / "site").absolute())
        wanted["core.site_cache_dir"] = place, "each of Slurm's nodes would else hash every output again"
    changes = {name: change for name, change in wanted.items() if not _setting(home, name)}
    for name, (value, _) in changes.items():
        set_locally(home, name, value)
    if "core.hardlink_lock" in changes:  # it would take the files of the other kind of lock for held
        for leftover in ("lock", "rwlock.lock", "exps/rwlock.lock"):
            (home / ".dvc" / "tmp" / leftover).unlink(missing_ok=True)
    return [f"DVC's {name} is now {value}, as {why}." for name, (value, why) in changes.items()]


def _setting(home: Path, name: str) -> str:
    config = ConfigParser(interpolation=None)
    config.read([home / ".dvc" / file for file in ("config", "config.local")])
    section, _, key = name.partition(".")
    return config.get(section, key, fallback="").strip("\"'")
