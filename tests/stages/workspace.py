"""A real DVC workspace: a copy of the project in a git repository of its own."""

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

FILES = ("dvc.yaml", "params.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore")
TINY = {"demo.people": 6, "demo.frames": 6, "frames.stride": 3, "train.epochs": 1, "tables": ["famdnet_t5"]}


class Workspace:
    def __init__(self, folder, settings=None):
        """Without settings, the folder is a workspace already."""
        self.folder = folder
        if settings is None:
            return
        for package in ("models", "pipeline", "stages"):
            shutil.copytree(CHECKOUT / package, folder / package)
        (folder / ".dvc").mkdir()
        for name in FILES:
            shutil.copyfile(CHECKOUT / name, folder / name)
        self.set(settings)
        self.run("git", "init")
        self.run("git", "config", "user.name", "Fakeline tests")
        self.run("git", "config", "user.email", "tests@example.invalid")
        self.commit()

    def copy(self, folder):
        """With hardlinks kept among its files, as on one disk."""
        subprocess.run(["cp", "-a", self.folder, folder], check=True)
        return Workspace(folder)

    def set(self, settings):
        params = YAML().load(self.folder / "params.yaml")
        for key, value in settings.items():
            *sections, name = key.split(".")
            section = params
            for part in sections:
                section = section[part]
            section[name] = str(value) if isinstance(value, Path) else value
        YAML().dump(params, self.folder / "params.yaml")

    def run(self, *command, fails=False):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1"}
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert bool(done.returncode) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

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


def stages_run(output):
    return set(re.findall(r"Running stage '([^']+)'", output)) - {"plan", "catalog"}
