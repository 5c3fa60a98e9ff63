"""Stopping a process that has loaded other code than the keys of its work name.

Imports inside functions, and workers that start late, read a file long after it was hashed.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from .code import PROJECT, code_files, read_module

Result = TypeVar("Result")
WATCHED = "FAKELINE_WATCHED_CODE"  # in the environment, which workers inherit


def watch_code(*entries: str) -> None:
    """From now on, `check_loaded_code` holds these files and their imports to what was hashed."""
    watched = {}
    for path in code_files(*entries):
        name = ".".join(path.relative_to(PROJECT).with_suffix("").parts).removesuffix(".__init__")
        watched[name] = str(path), read_module(path).changed_at
    os.environ[WATCHED] = json.dumps(watched)
    check_loaded_code()


def check_loaded_code() -> None:
    """Call before work is stored. A module that has passed once may be edited freely: it is loaded."""
    unchecked = _unchecked(os.environ.get(WATCHED, "{}"))
    for name in [name for name in unchecked if name in sys.modules]:
        path, changed_at = unchecked[name]
        if not Path(path).exists() or Path(path).stat().st_ctime_ns != changed_at:
            raise InputError(
                f"{path} was edited while this ran. Nothing made with the edit is kept. "
                "Run the same command to continue."
            )
        del unchecked[name]


def checked(work: Callable[[], Result]) -> Result:
    """For a worker whose result another process stores."""
    result = work()
    check_loaded_code()
    return result


@cache
def _unchecked(watched: str) -> dict[str, tuple[str, int]]:
    return json.loads(watched)
