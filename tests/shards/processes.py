"""Starting and watching real processes."""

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
