"""The command line. A command is a function in a module of this folder, and a line in app.py."""

import atexit
import gc

from fakeline.pipeline.core.console import exit_on_input_error
from fakeline.pipeline.core.imports import freeze_objects

from . import app


def main() -> None:
    freeze_objects()
    atexit.register(gc.freeze)  # skips a slow garbage collection over every library at exit
    with exit_on_input_error():
        app.app()
