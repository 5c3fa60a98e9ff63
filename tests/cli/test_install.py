"""Installing as users do, into an environment that borrows only the dependencies from this one."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import CHECKOUT

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it is now, committed."""
    folder = tmp_path_factory.mktemp("source")
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines()
    for name in filter(lambda name: (CHECKOUT / name).is_file(), names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(CHECKOUT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=Tests", "-c", "user.email=", "commit", "-m", "All", cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install_init_and_repro(repository, tmp_path, source):
    if source == "wheel":  # by way of the source distribution
        run(sys.executable, "-m", "build", "--outdir", tmp_path, repository)
        [package] = tmp_path.glob("*.whl")
    else:
        package = f"git+{repository.as_uri()}"
    home = tmp_path / "my env"
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", package)
    [site] = home.glob("lib/python*/site-packages")
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["fakeline"]
    # A folder that a .pth file names has its own .pth files ignored, so the editable install stays out.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    path = os.pathsep.join([str(home / "bin"), os.environ["PATH"]])
    outside = {"cwd": tmp_path, "env": os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1"}}
    inside = outside | {"cwd": tmp_path / "my study"}
    script = """
import importlib.util, fakeline.interface as interface
assert not any(map(importlib.util.find_spec, ["models", "pipeline", "stages"]))
print(interface.models.__file__)
"""
    assert Path(run("python", "-c", script, **outside).strip()).is_relative_to(site)

    run("fakeline", "init", "my study", **outside)
    copied = set(run("git", "ls-files", **inside).splitlines())
    assert set(run("git", "ls-files", "models", "pipeline", "stages", cwd=repository).splitlines()) < copied
    (inside["cwd"] / "params.yaml").write_text("demo: {people: 6, frames: 6}\ntrain_on: own\n")
    stage = "shard@own" if source == "wheel" else "plan"
    run("python", "-m", "dvc", "repro", stage, **inside)
    assert (inside["cwd"] / "cache" / stage.replace("@", "/")).is_dir()
    if source == "wheel":
        script = "import fakeline; print(*fakeline.ShardDataset('my study/cache/shard/own')[0][0].shape)"
        assert run("python", "-c", script, **outside) == "3 224 224\n"
