"""The command line. A command is a function in a module of this folder, and a line in app.py."""

import atexit
import gc
import sys

from fakeline.pipeline.core.console import exit_on_input_error

from . import app


def main() -> None:
    atexit.register(_skip_last_collection)
    with exit_on_input_error():
        app.app()


def _skip_last_collection() -> None:
    """Python would search every library for garbage on its way out."""
    if "triton" not in sys.modules:  # it prints a page of warnings about objects that were not freed
        gc.freeze()
