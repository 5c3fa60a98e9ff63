"""The versions of a workspace that git keeps: branches, tags, stashes and DVC's experiments."""

import subprocess
from pathlib import Path

from fakeline.pipeline.core.errors import InputError

KEPT = ("refs/heads", "refs/tags", "refs/exps/[0-9a-f][0-9a-f]/**")
WAITING = {
    "refs/exps/celery/stash": "an experiment is queued",
    "refs/exps/stash": "an experiment is starting",
    "refs/exps/celery/failed": "a failed experiment may be run again (see `dvc queue remove --failed`)",
}


def kept_locks(home: Path) -> dict[str, str]:
    """Return the text of each distinct dvc.lock, by the name of a version that has it."""
    names = _git(home, "for-each-ref", "--format=%(refname)", *KEPT).split()
    names += [*_git(home, "stash", "list", "--format=%gd").split(), "HEAD"]
    blobs = _git(home, "cat-file", "--batch-check", given="".join(f"{name}:./dvc.lock\n" for name in names))
    found = zip(blobs.splitlines(), names, strict=True)
    different = {
        line.split()[0]: name for line, name in reversed(list(found)) if not line.endswith("missing")
    }
    return {name: _git(home, "cat-file", "blob", blob) for blob, name in different.items()}


def unfinished_experiments(home: Path) -> list[str]:
    """Describe the queued, running and failed experiments, whose use of the store is not recorded yet."""
    found = [WAITING[ref] for ref in _git(home, "for-each-ref", "--format=%(refname)", *WAITING).split()]
    copies = [*home.glob(".dvc/tmp/exps/tmp*"), *home.glob(".dvc/tmp/exps/standalone/tmp*")]
    return found + [f"an experiment runs in {copy.relative_to(home)}, or was killed there" for copy in copies]


def _git(home: Path, *arguments: str, given: str = "") -> str:
    done = subprocess.run(
        ["git", *arguments], cwd=home, input=given, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise InputError(f"git cannot list what {home} keeps: {done.stderr.strip()}")
    return done.stdout
