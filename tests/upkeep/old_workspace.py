"""Workspaces as earlier releases made them, from the project's git history."""

import io
import subprocess
import tarfile

import pytest

from tests.e2e.blocks import BLOCK
from tests.e2e.workspace import Workspace
from tests.support import CHECKOUT

RELEASES = {"0.2.0": "69fed0b", "0.3.0": "8f085af"}
COPIED = "models pipeline stages dvc.yaml params.yaml .gitignore .dvcignore .dvc/config .dvc/.gitignore"

# Keys depend on the old code's exact bytes, so today's libraries are adapted to it from outside.
SITECUSTOMIZE = """
import os

import av

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # for the weights that install with MTCNN
av_open = av.open
av.open = lambda *arguments, metadata_errors=None, **options: av_open(*arguments, **options)
"""


def from_history(*arguments):
    done = subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True)
    if done.returncode:
        pytest.skip("needs the project's git history")
    return done.stdout


def old_workspace(folder, version):
    """What that release's `fakeline init` made."""
    archive = from_history("archive", RELEASES[version], *COPIED.split())
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    (folder / ".fakeline-version").write_text(f"{version}\n")
    workspace = Workspace(folder)
    workspace.run("git", "init")
    workspace.name_author()
    workspace.commit()
    return workspace


def follow_old_guide(workspace, version, table=False):
    """Add the detector, the degradation and the dataset of that release's guide, and perhaps its table."""
    guide = from_history("show", f"{RELEASES[version]}:docs/extending.md").decode()
    for _, language, name, text in BLOCK.findall(guide):
        if language == "python":
            write(workspace, name, text)
        elif language == "diff" and (table or "papers" not in name):
            (workspace.folder / name).write_text(applied(text, workspace.text(name)))


def applied(diff, text):
    """The guide's diffs are one line to find, and the lines that follow or replace it, at its indentation."""
    first, *added = diff.splitlines()
    lines = []
    for line in text.splitlines():
        found = line.partition("#")[0].strip() == first[1:].strip()
        lines += [] if found and first.startswith("-") else [line]
        indent, comment = line.removesuffix(line.lstrip()), "".join(line.partition("  #")[1:])
        lines += [indent + new[1:] + comment * first.startswith("-") for new in added if found]
    assert lines != text.splitlines(), diff
    return "\n".join(lines) + "\n"


def write(workspace, name, text):
    (workspace.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (workspace.folder / name).write_text(text)


def replace(workspace, name, old, new):
    assert old in workspace.text(name)
    write(workspace, name, workspace.text(name).replace(old, new, 1))
