"""Where the stages' plans and outputs are, and which of them exist."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.datasets.layout import base_folder
from fakeline.pipeline.plan.params import load_settings
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.store.parquet import read_table

from .page import Page

WRITTEN_LAST = {  # the file that marks each dataset stage as finished, in stage order
    "catalog": "videos.parquet",
    "frames": "frames.parquet",
    "align": "index.parquet",
    "degrade": "index.parquet",
    "shard": "dataset.json",
    "resample": "*.parquet",
}
OUTDATED = "MAY BE OUT OF DATE: made from earlier settings or data, perhaps synthetic or reduced."


@dataclass(frozen=True)
class StageOutputs:
    home: Path
    outdated: Collection[str] = field(default_factory=set)  # stages, by DVC's names such as align@ffpp

    @property
    def cache(self) -> Path:
        return self.home / "cache"

    @cached_property
    def workspace(self) -> Workspace:
        """The workspace with the settings that the stages ran on, or else those of params.yaml."""
        planned = self.plan("settings")
        return Workspace(
            Settings(**planned) if planned else load_settings(self.home / "params.yaml"), self.home
        )

    @property
    def caveats(self) -> list[str]:
        profile = self.workspace.profile
        if self.workspace.synthetic:
            return [f"SYNTHETIC DATA, {profile} profile: says nothing about real deepfakes."]
        return [] if profile == "paper" else [f"Reduced profile {profile}: not comparable with the papers."]

    @cached_property
    def datasets(self) -> dict[str, "DatasetOutputs"]:
        """The datasets that have a path, or had one when `catalog` ran."""
        listed = [*self.workspace.roots, *sorted(folder.name for folder in self.cache.glob("catalog/*/"))]
        every = (DatasetOutputs(self, name) for name in listed)
        return {d.name: d for d in every if d.name in self.workspace.roots or d.has("catalog")}

    def plan(self, name: str) -> Any:
        """Read a plan, such as align/ffpp. Returns None if the stage is idle, or `plan` has not run."""
        path = self.cache / "plan" / f"{name}.json"
        return read_json(path) if path.is_file() else None

    def mark_if_outdated(self, page: Page, stage: str) -> None:
        if stage in self.outdated:
            page.caveat(OUTDATED)
            page.warn(f"{stage} does not match the present plan or videos. `dvc repro` brings it up to date.")


@dataclass(frozen=True)
class DatasetOutputs:
    """The stages' outputs for one dataset."""

    stored: StageOutputs
    name: str

    @property
    def title(self) -> str:
        return self.stored.workspace.title(self.name)

    def folder(self, stage: str) -> Path:
        return self.stored.cache / stage / self.name

    def has(self, stage: str) -> bool:
        return any(self.folder(stage).glob(WRITTEN_LAST[stage]))

    def idle(self, stage: str) -> bool:
        """Whether the plan leaves this stage nothing to do."""
        if not self.stored.plan("settings"):
            return (self.folder(stage) / "nothing-to-do.txt").exists()
        if stage == "catalog":
            return self.name not in self.stored.plan("catalog")["datasets"]
        return not self.stored.plan(f"{stage}/{self.name}")

    @cached_property
    def root(self) -> Path | None:
        """The folder that paths are relative to, whether or not it is there."""
        root = self.stored.workspace.roots.get(self.name)
        return root and base_folder(root)

    @property
    def absence(self) -> str:
        """Why none of the videos can be opened, or "" if the dataset is there."""
        if self.root is None:
            return f"datasets.{self.name} is no longer set"
        if not self.root.is_dir() or not any(self.root.iterdir()):
            return f"{self.root} is not there, or its disk is not mounted"
        return ""

    @cached_property
    def catalog(self) -> pd.DataFrame:
        return read_table(self.folder("catalog") / "videos.parquet", "catalog")

    def videos(self, stage: str) -> pd.DataFrame:
        return read_table(self.folder(stage) / "videos.parquet", "videos")
