"""A real DVC workspace, as `fakeline init` makes one."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

from tests.support import CHECKOUT

TINY = {"demo.people": 6, "demo.frames": 6, "frames.stride": 3, "train.epochs": 1, "tables": ["famdnet_t5"]}


class Workspace:
    def __init__(self, folder, settings=None):
        """Without settings, the folder is a workspace already."""
        self.folder = folder
        if settings is None:
            return
        folder.mkdir(parents=True)
        self.run("fakeline", "init", ".")
        self.set(settings)
        self.name_author()
        self.commit()

    def name_author(self):
        self.run("git", "config", "user.name", "Fakeline tests")
        self.run("git", "config", "user.email", "tests@example.invalid")

    def copy(self, folder):
        """With hardlinks kept among its files, as on one disk."""
        subprocess.run(["cp", "-a", self.folder, folder], check=True)
        return Workspace(folder)

    def clone(self, folder):
        """By git, with the outputs pushed to a remote and pulled."""
        self.run("dvc", "remote", "add", "--force", "--default", "near", f"{folder} remote")
        self.commit()
        self.run("dvc", "push")
        self.run("git", "clone", ".", folder)
        (clone := Workspace(folder)).run("dvc", "pull")
        clone.name_author()
        return clone

    def set(self, settings):
        params = YAML().load(self.folder / "params.yaml")
        for key, value in settings.items():
            *sections, name = key.split(".")
            section = params
            for part in sections:
                section = section.setdefault(part, {})
            section[name] = str(value) if isinstance(value, Path) else value
        YAML().dump(params, self.folder / "params.yaml")

    def start(self, *command):
        """In a process group of its own, as a shell starts a job."""
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1"}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=environment, process_group=0, **output)

    def run(self, *command, fails=False):
        process = self.start(*command)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "-m", "Keep")

    def table(self, path):
        return pd.read_parquet(self.folder / "cache" / path)

    def text(self, path):
        return (self.folder / path).read_text()

    def sheet(self, name):
        """Our rows of an exported table."""
        rows = pd.read_csv(self.folder / f"results/tables/{name}.csv")
        return rows[rows["Source"] == "measured"].set_index(rows.columns[0])

    @property
    def metrics(self):
        return json.loads(self.text("results/metrics.json"))

    @property
    def trained(self):
        return len(list(self.folder.glob("cache/store/runs/*/seal.json")))


def use_copy_of_library(folder, monkeypatch):
    """Commands that start from now on import this copy, which a test may edit. It is laid out as a clone."""
    for name in ("fakeline", "models", "pipeline", "stages"):
        shutil.copytree(CHECKOUT / name, folder / name, symlinks=True)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder


def work_done(output):
    """How many videos the stages cropped, and how many runs they trained."""
    patterns = r"^(?!Counting)\S+ \w+: (\d+) videos ", r"^\w+: (\d+) of \d+ runs to train"
    return tuple(sum(map(int, re.findall(pattern, output, re.MULTILINE))) for pattern in patterns)


def stages_run(output):
    return set(re.findall(r"Running stage '([^']+)'", output)) - {"plan", "catalog"}
