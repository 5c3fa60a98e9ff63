"""A copy of the project's code, to edit and to ask for its keys."""

import json
import shutil
import subprocess
import sys

from tests.support import CHECKOUT

# Given edits as (file, new text), prints the keys under each alone.
PROGRAM = """
import json, sys
from pathlib import Path
from fakeline.pipeline.store import code, steps

def keys():
    steps.step_key.cache_clear()
    return {name: steps.step_key(name) for name in steps.STEPS}

read, answers = code.read_module, [keys()]
for file, text in json.load(sys.stdin):
    path = Path("fakeline", file).absolute()
    before = path.read_text()
    path.write_text(text)
    edited = read.__wrapped__(path)
    code.read_module = lambda each: edited if each == path else read(each)
    answers.append(keys())
    path.write_text(before)
print(json.dumps(answers))
"""


def copy_code(folder):
    """As it is when installed, with folders in place of the links."""
    shutil.copytree(CHECKOUT / "fakeline", folder / "fakeline", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def steps_changed_by(edits, folder):
    """For each edit, the steps whose keys it changes."""
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(
        command, cwd=copy_code(folder), input=json.dumps(edits), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    before, *answers = json.loads(done.stdout)
    return [{name for name in before if keys[name] != before[name]} for keys in answers]


def replace_in(file, old, new):
    """Returns the text as it was."""
    text = file.read_text()
    assert text.count(old) == 1, f"{file} no longer has {old}"
    file.write_text(text.replace(old, new))
    return text
