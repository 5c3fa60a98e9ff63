"""Importing large libraries in less time."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_gc() -> Iterator[None]:
    """Pause garbage collection during heavy imports.

    Imported objects are never freed, and scanning them takes a third of torch's import time.
    """
    gc.disable()
    try:
        yield
    finally:
        freeze_objects()
        gc.enable()


def freeze_objects() -> None:
    """Exempt all present objects from garbage collection. Only Fakeline's own processes call this."""
    gc.freeze()
    atexit.unregister(_hide_leak_report)
    atexit.register(_hide_leak_report)


def _hide_leak_report() -> None:
    """As the process ends, Triton lists its frozen objects as leaks. Freeing them would take a second."""
    if "triton" in sys.modules and sys.__stderr__:
        sys.__stderr__.flush()
        sys.stderr = os.fdopen(os.dup(2), "w", buffering=1)  # Python's own messages still show
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
