"""Installing as users do, into an environment that borrows only the dependencies from this one."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pandas as pd
import pytest

from fakeline import __version__
from tests.e2e.workspace import stages_run
from tests.store.edited import replace_in
from tests.support import CHECKOUT

pytestmark = pytest.mark.slow
SETTINGS = "datasets: {own: null}\ndemo: {people: 6, frames: 6}\ntables: [size]\ntrain: {epochs: 1}\n"
TABLE = """
import fakeline

rows, columns = {"Residual": {"model": "residual"}}, {"Parameters": {"metric": "parameters"}}
TABLE = fakeline.Table("Size", {"protocol": "famdnet"}, rows, columns)
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit(folder):
    run("git", "config", "user.name", "Fakeline tests", cwd=folder)
    run("git", "config", "user.email", "tests@example.invalid", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "commit", "-m", "All", cwd=folder)


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    """The checkout as it is now, committed."""
    folder = tmp_path_factory.mktemp("source")
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines()
    for name in filter(lambda name: (CHECKOUT / name).exists(), names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(CHECKOUT / name, folder / name, follow_symlinks=False)
    run("git", "init", cwd=folder)
    commit(folder)
    return folder


def install(source, repository, python):
    if source == "wheel":  # by way of the source distribution
        run(sys.executable, "-m", "build", "--outdir", repository.with_name("dist"), repository)
        package = max(repository.with_name("dist").glob("*.whl"), key=os.path.getmtime)
    else:
        package = f"git+{repository.as_uri()}"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--upgrade", "--no-deps", package)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_library_runs_a_workspace_and_its_fixes_reach_it(committed, tmp_path, source):
    run("git", "clone", committed, repository := tmp_path / "source")
    venv.create(home := tmp_path / "my env", symlinks=True)
    install(source, repository, python := home / "bin" / "python")
    [site] = home.glob("lib/python*/site-packages")
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["fakeline"]
    # A folder that a .pth file names has its own .pth files ignored, so the editable install stays out.
    (site / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))

    path = os.pathsep.join([str(home / "bin"), os.environ["PATH"]])
    outside = {"cwd": tmp_path, "env": os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1"}}
    inside, study = outside | {"cwd": tmp_path / "my study"}, tmp_path / "my study"
    script = """
import importlib.util, fakeline.models
assert not any(map(importlib.util.find_spec, ["models", "pipeline", "stages"]))
print(fakeline.models.__file__)
"""
    assert Path(run("python", "-c", script, **outside).strip()).is_relative_to(site)

    def dvc(*arguments):
        return run("python", "-m", "dvc", *arguments, **inside)

    run("fakeline", "init", "my study", **outside)
    assert not [name for name in run("git", "ls-files", **inside).splitlines() if name.endswith(".py")]
    (study / "params.yaml").write_text(SETTINGS)
    shutil.copy(CHECKOUT / "docs/examples/residual.py", study / "plugins")
    (study / "plugins/size.py").write_text(TABLE)
    dvc("repro")
    assert parameters(study) == 3 * 9 * 8 + 8 + 2 * 8 + 8 + 1  # convolution, normalisation and head
    script = "import fakeline; print(*fakeline.ShardDataset('my study/cache/shard/own')[0][0].shape)"
    assert run("python", "-c", script, **outside) == "3 224 224\n"

    commit(study)
    replace_in(study / "plugins/residual.py", '"width": 8', '"width": 4')
    dvc("exp", "run", "--queue", "--name", "narrow")
    run("git", "checkout", "plugins", **inside)  # the experiment must run its own copy
    dvc("exp", "run", "--run-all")
    dvc("exp", "apply", "narrow")
    assert parameters(study) == 3 * 9 * 4 + 4 + 2 * 4 + 4 + 1

    replace_in(repository / "pipeline/report/conditions.py", '"SYNTHETIC DATA"', '"FIXED SYNTHETIC DATA"')
    replace_in(repository / "fakeline/__init__.py", f'"{__version__}"', f'"{__version__}.post1"')
    commit(repository)
    install(source, repository, python)
    assert stages_run(dvc("repro")) == {"report"}
    assert "FIXED SYNTHETIC DATA" in (study / "results/tables/size.md").read_text()


def parameters(study):
    return pd.read_csv(study / "results/tables/size.csv")["Parameters"].item()
