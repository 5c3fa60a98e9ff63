"""Optimisations that a run can do without."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core.console import say
from ...core.errors import first_line


class Mismatch(RuntimeError):
    """An optimisation changed the results by more than rounding explains."""


@contextmanager
def optional(optimisation: str) -> Iterator[None]:
    """If the block fails, say so and go on. So also for lack of memory, as a split batch changes results."""
    try:
        yield
    except Exception as error:  # compilers and drivers share no narrower class
        say(f"Going on without {optimisation}, more slowly: {first_line(error)}")
