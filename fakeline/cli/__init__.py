"""The command line. A command is a function in a module of this folder, and a line in app.py."""

import atexit
import gc
import sys

from .. import __version__
from ..home import VERSION_FILE, code_folder


def main() -> None:
    # From here on `pipeline`, `models` and `stages` are the workspace's. Worker processes inherit the path.
    sys.path.insert(0, str(code_folder()))
    atexit.register(gc.freeze)  # or Python would search every library for garbage on its way out
    from pipeline.console import exit_on_input_error

    from .app import app

    with exit_on_input_error():
        try:
            app()
        except ImportError as error:
            made_by = code_folder() / VERSION_FILE
            if not made_by.is_file() or made_by.read_text().strip() == __version__:
                raise
            sys.exit(f"Error: {error}. Upgrade this workspace, as docs/install.md describes.")
