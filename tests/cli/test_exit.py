import subprocess
import sys

from tests.support import CHECKOUT

PROGRAM = """
import atexit, sys
from fakeline.pipeline.core.imports import paused_gc

atexit.register(lambda: print("last words", file=sys.stderr))
with paused_gc():
    import torchvision
"""


def test_frozen_libraries_add_nothing_to_what_a_process_says_as_it_ends():
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=CHECKOUT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "last words\n")
