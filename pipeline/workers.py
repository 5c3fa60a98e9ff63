"""Worker processes that end with the process that started them, however it ends."""

import os
import threading
import time
from typing import Any

from joblib import Parallel


def processes(count: int, **options: Any) -> Parallel:
    """joblib's `Parallel` on this machine. -1 is one per core, and 1 works in the caller's process."""
    return Parallel(count, initializer=_follow_parent, initargs=(os.getpid(),), **options)


def _follow_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
