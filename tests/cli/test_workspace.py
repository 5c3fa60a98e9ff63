import os
import subprocess
import sys
from pathlib import Path

import pytest

from fakeline import __version__
from fakeline.cli.workspace import enter_workspace
from fakeline.pipeline.core.errors import InputError
from tests.support import fakeline


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def workspace(tmp_path):
    """Made where git knows no identity, and ignores what many people's does."""
    (tmp_path / "ignore").write_text("models/\n*.csv\n")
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
    wanted = {
        ".dvc/config",
        "dvc.yaml",
        "params.yaml",
        "models/__init__.py",
        "pipeline/report/pages/base.html",
    }
    assert wanted < set(git(workspace, "ls-files").splitlines())


@pytest.mark.parametrize("name", ["", "notes.txt"])
def test_init_overwrites_nothing(tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine")
    done = fakeline("init", tmp_path / name)
    assert done.returncode == 1
    assert "not an empty folder" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_commands_enter_the_workspace_or_say_that_there_is_none(workspace, monkeypatch):
    monkeypatch.chdir(workspace / "models" / "common")
    assert enter_workspace() == Path.cwd() == workspace
    monkeypatch.chdir(workspace.parent)
    with pytest.raises(InputError, match="fakeline init"):
        enter_workspace()


def test_another_versions_workspace_is_pointed_out(workspace):
    assert fakeline("export", "--help", cwd=workspace).stderr == ""
    (workspace / ".fakeline-version").write_text("0.0.1\n")
    assert "Fakeline 0.0.1" in fakeline("export", "--help", cwd=workspace).stderr


@pytest.mark.slow
def test_workers_run_the_workspaces_code(workspace, tmp_path):
    with (workspace / "pipeline" / "extraction" / "crop.py").open("a") as code:
        code.write("CropJob.run = lambda job, spool: Outcome('no_face', 'edited here')\n")
    (tmp_path / "videos").mkdir()
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / "videos" / name).write_text(name)
    for folder, edited in ((workspace / "stages", 2), (tmp_path, 0)):
        done = fakeline(
            "extract", tmp_path / "videos", "faces", "--detector", "mtcnn", "--jobs", 2, cwd=folder
        )
        assert done.stderr.count("edited here") == edited
        assert "a.mp4" in done.stderr


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_imports_nothing_heavy(option):
    done = fakeline(option, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "pandas", "matplotlib", "av"}


def test_importing_the_package_loads_nothing_else():
    script = "import sys, fakeline; print(*{'torch', 'models', 'pipeline'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"
