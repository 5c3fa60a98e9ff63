"""Stops a process that has loaded code which differs from the code hashed into its keys.

Imports inside functions, and workers that start late, read a file long after it was hashed.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import psutil

from ..core.errors import InputError
from .code import code_digest, code_files, module_name, read_module

WATCHED = "FAKELINE_WATCHED_CODE"  # in the environment, which workers inherit


def watch_code(*entries: str) -> None:
    """Record the hashes of these files and their imports, for `check_loaded_code` to compare with."""
    watched = {}
    for path in code_files(*entries):
        watched[module_name(path)] = str(path), read_module(path).changed_at, read_module(path).hash
    os.environ[WATCHED] = json.dumps(watched)
    check_loaded_code()


def check_loaded_code() -> None:
    """Raise InputError if a loaded module differs from its hash. Call this before storing work.

    A module that has passed once is not checked again: it is loaded, so later edits have no effect.
    """
    unchecked = _unchecked(os.environ.get(WATCHED, "{}"))
    for name in [name for name in unchecked if name in sys.modules]:
        path, changed_at, expected = unchecked[name]
        if not _loaded_as_hashed(Path(path), changed_at, expected):
            raise InputError(
                f"{path} was edited while this ran. Nothing made with the edit is kept. "
                "Run the same command to continue."
            )
        del unchecked[name]


def call_and_check_code[Result](work: Callable[[], Result]) -> Result:
    """Call `work`, then `check_loaded_code`. For workers whose result another process stores."""
    result = work()
    check_loaded_code()
    return result


def same_code_check(*entries: str) -> Callable[[], bool]:
    """Return a function that tells whether another machine has the same code, and if so watches it there."""
    return partial(_has_code, entries, code_digest(*entries))


def _has_code(entries: tuple[str, ...], expected: str) -> bool:
    if same := code_digest(*entries) == expected:
        watch_code(*entries)
    return same


def _loaded_as_hashed(path: Path, changed_at: int, expected: str) -> bool:
    with suppress(OSError, SyntaxError):
        if path.stat().st_ctime_ns == changed_at:
            return True
        # The file shows what this process loaded only if it has not changed since the process began.
        now = read_module.__wrapped__(path)
        return now.hash == expected and now.changed_at / 1e9 < psutil.Process().create_time()
    return False


@cache
def _unchecked(watched: str) -> dict[str, tuple[str, int, str]]:
    return json.loads(watched)
