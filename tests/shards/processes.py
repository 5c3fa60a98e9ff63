"""Starting and watching real processes."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support import CHECKOUT


def python(program, *arguments, prefix=(), **options):
    command = [*prefix, sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(command, **{"cwd": CHECKOUT, "stderr": subprocess.PIPE, "text": True} | options)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stop(run, number):
    """Signal a run, and see that its workers end too. Returns what it printed."""
    workers = psutil.Process(run.pid).children(recursive=True)
    try:
        assert len(workers) >= 2
        (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)  # a terminal signals the group
        wait_for(lambda: not any(map(is_running, workers)), 20)
        return run.communicate(timeout=20)[1]
    finally:
        for process in filter(is_running, workers):
            process.kill()
        run.kill()


def with_small_disk(folder, size):
    """A command's prefix, under which that command alone finds an empty disk of this size at `folder`."""
    folder.mkdir(exist_ok=True)
    prefix = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'mount -t tmpfs -o size={size} small "$0" && exec "$@"',
        str(folder),
    ]
    if sys.platform != "linux" or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace of its own")
    return prefix
