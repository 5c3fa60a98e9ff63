import os
import subprocess
import sys
from pathlib import Path

import pytest

from fakeline import __version__
from fakeline.cli.workspace import enter_workspace
from fakeline.pipeline.core.errors import InputError
from tests.datasets.trees import put
from tests.e2e.workspace import Workspace, use_copy_of_library
from tests.support import fakeline


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def workspace(tmp_path):
    """Made where git knows no identity, and is told to ignore some of its files."""
    (tmp_path / "ignore").write_text("plugins/\n*.yaml\n")
    (tmp_path / "config").write_text(
        f"[user]\nuseConfigOnly = true\n[core]\nexcludesFile = {tmp_path}/ignore\n"
    )
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": str(tmp_path / "config"), "GIT_CONFIG_NOSYSTEM": "1"}
    done = fakeline("init", tmp_path / "my study", env=environment)
    assert done.returncode == 0, done.stderr
    return tmp_path / "my study"


def test_init_commits_everything(workspace):
    assert git(workspace, "log", "--format=%an: %s") == f"Fakeline: Start from Fakeline {__version__}\n"
    assert git(workspace, "status", "--porcelain", "--ignored") == ""
    assert git(workspace, "ls-files").splitlines() == [
        *(".dvc/.gitignore", ".dvc/config", ".dvcignore", ".gitignore"),
        *("dvc.yaml", "params.yaml", "plugins/README.md"),
    ]
    assert not [path for path in workspace.rglob("*") if path.is_symlink()]


@pytest.mark.parametrize("name", ["", "notes.txt"])
def test_init_overwrites_nothing(tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine")
    done = fakeline("init", tmp_path / name)
    assert done.returncode == 1
    assert "not an empty folder" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_commands_enter_the_workspace_or_say_that_there_is_none(workspace, monkeypatch):
    monkeypatch.chdir(workspace / "plugins")
    assert enter_workspace() == Path.cwd() == workspace
    monkeypatch.chdir(workspace.parent)
    with pytest.raises(InputError, match="fakeline init"):
        enter_workspace()


def test_a_workspace_with_its_own_code_is_told_to_upgrade(workspace):
    stages = workspace / "dvc.yaml"
    stages.write_text(stages.read_text().replace("-m fakeline.stages.", "-m stages."))
    done = fakeline("status", cwd=workspace)
    assert done.returncode == 1
    assert "Run `fakeline upgrade`" in done.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["init", "new"]], ids=" ".join)
def test_no_code_of_a_workspace_in_a_parent_folder_runs(workspace, arguments):
    """It has the packages of an earlier release's workspace, and a plug-in that its settings name."""
    ran = workspace / "ran"
    packages = (f"{name}/__init__.py" for name in ("fakeline", "models", "pipeline", "stages", "plugins"))
    put(workspace, *packages, "plugins/mine.py", content=f"open({str(ran)!r}, 'w').close()\n".encode())
    Workspace(workspace).set({"compare": ["mine"]})
    (workspace / "notes").mkdir()
    assert fakeline(*arguments, cwd=workspace / "notes").returncode == 0
    assert not ran.exists()


@pytest.mark.slow
def test_workers_run_the_commands_library_and_not_a_workspaces_files(workspace, tmp_path, monkeypatch):
    put(workspace, "fakeline/__init__.py", "pipeline/__init__.py", content=b"raise SystemExit(9)\n")
    library = use_copy_of_library(tmp_path / "library", monkeypatch)
    with (library / "pipeline/preprocess/crop.py").open("a") as code:
        code.write("CropJob.run = lambda job, spool: VideoResult('no_face', 'edited here')\n")
    videos = put(tmp_path / "videos", "a.mp4", "b.mp4")
    done = fakeline("extract", videos, "faces", "--detector", "mtcnn", "--jobs", 2, cwd=workspace)
    assert done.stderr.count("edited here") == 2, done.stderr
    assert "a.mp4" in done.stderr


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_imports_nothing_heavy(option):
    done = fakeline(option, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "pandas", "matplotlib", "av"}


def test_importing_the_package_loads_nothing_else():
    script = "import sys, fakeline; print(*(m for m in sys.modules if m.startswith(('torch', 'fakeline.'))))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"
