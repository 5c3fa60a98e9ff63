"""The command line. A command is a function in a module of this folder, and a line in app.py."""

import atexit
import gc
import sys

from ..home import code_folder, other_version


def main() -> None:
    # From here on `pipeline`, `models` and `stages` are the workspace's. Worker processes inherit the path.
    sys.path.insert(0, str(code_folder()))
    atexit.register(gc.freeze)  # or Python would search every library for garbage on its way out
    from pipeline.console import exit_on_input_error
    from pipeline.imports import lasting

    with lasting():
        from .app import app

    with exit_on_input_error():
        try:
            app()
        except ImportError as error:
            if not other_version():
                raise
            sys.exit(f"Error: {error}. Upgrade this workspace, as docs/install.md describes.")
