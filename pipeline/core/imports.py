"""Importing large libraries in less time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_gc() -> Iterator[None]:
    """For imports, whose objects all stay. Searching them for garbage is a third of what torch costs."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
