"""Comparing what params.yaml requires with what the workspace holds. It changes no stage's output."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.engine.runs.scoring import ScoringJob
from fakeline.pipeline.engine.runs.specs import EvaluationSpec, RunSpec, SampleSpec
from fakeline.pipeline.engine.runs.training import TrainingJob
from fakeline.pipeline.plan.stages import DATASET_STAGES, Plan, plan_stages
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.store.dvc_lock import DvcLock
from fakeline.pipeline.store.parquet import read_table

from .. import evaluate, resample, train
from ..common.adoption import adopt_outputs
from ..common.stage import Stage
from .crops import planned_videos, remembered_frames, typical_frames
from .inventory import Inventory, take_inventory
from .samples import draw_ahead, expected_rows
from .states import State, stage_states


@dataclass(frozen=True)
class Forecast:
    workspace: Workspace
    scratch: Path  # an empty folder

    @property
    def cache(self) -> Path:
        return self.workspace.home / "cache"

    @cached_property
    def plans(self) -> dict[str, Plan | None]:
        return plan_stages(self.workspace)

    def plan(self, stage: str) -> Plan:
        """Return a stage's plan, or {} if it has nothing to do."""
        return self.plans[stage] or {}

    def stage(self, name: str, item: str, **changes: object) -> Stage:
        """Return the stage as DVC would run it, with any `changes` applied to its plan."""
        return Stage(self.workspace, name, item, self.plan(f"{name}/{item}") | changes)

    @cached_property
    def inventories(self) -> dict[str, Inventory | None]:
        return {name: take_inventory(self.workspace, name) for name in self.plan("catalog")["datasets"]}

    @cached_property
    def states(self) -> dict[str, State]:
        relisted = [name for name in self.inventories if not self._is_catalogued(name)]
        return stage_states(self.plans, DvcLock.read(self.workspace.home), self.workspace.home, relisted)

    @cached_property
    def videos(self) -> dict[str, pd.DataFrame]:
        """The planned videos of each dataset that can be listed and whose preprocessing is unfinished."""
        return {
            name: self._videos(name, inventory)
            for name, inventory in self.inventories.items()
            if inventory and not self.is_sampled(name)
        }

    def is_sampled(self, dataset: str) -> bool:
        return all(self.states[f"{stage}/{dataset}"] == State.DONE for stage in DATASET_STAGES)

    def runs(self, detector: str) -> list[RunSpec]:
        return [RunSpec.model_validate(run) for run in self.plan(f"train/{detector}").get("runs", [])]

    def evaluations(self, detector: str) -> list[EvaluationSpec]:
        return [EvaluationSpec.model_validate(e) for e in self.plan(f"evaluate/{detector}").get("runs", [])]

    def training(self, run: RunSpec) -> TrainingJob | None:
        """Return the run's training job, or None while its samples, and so its key, are unknown."""
        if not self._drawn(run.train, run.val):
            return None
        return train.jobs(self.stage("train", run.stage, runs=[run]), self._samples)[0]

    def scoring(self, evaluation: EvaluationSpec) -> ScoringJob | None:
        """Return the run's scoring job, or None while its weights or samples are unknown."""
        run = evaluation.run
        trained = self.cache / "train" / run.stage / run.name
        if self.states[f"train/{run.stage}"] != State.DONE:
            if not ((training := self.training(run)) and training.entry.sealed):
                return None
            trained = training.entry.folder
        if not self._drawn(
            run.val, *(test.sample for test in evaluation.tests.values()), *evaluation.probes.values()
        ):
            return None
        stage = self.stage("evaluate", run.stage, runs=[evaluation])
        return evaluate.jobs(stage, {run.name: trained}, self._samples)[run.name]

    def rows(self, sample: SampleSpec) -> int | None:
        """Return the sample's row count, estimated if it is not drawn yet.

        Returns None if one of its datasets cannot be listed.
        """
        count = 0
        for name, rule in sample.rules.items():
            if (file := self._file(name, sample)).exists():
                count += len(read_table(file, "sample", ["label"]))
            elif name in self.videos:
                count += expected_rows(self.videos[name], rule, self.plan(f"align/{name}")["crops"]["scenes"])
            else:
                return None
        return count

    def _is_catalogued(self, name: str) -> bool:
        inventory, file = self.inventories[name], self.cache / "catalog" / name / "videos.parquet"
        if not inventory or inventory.unhashed or not file.exists():
            return False
        return read_table(file, "catalog").to_csv() == inventory.videos.to_csv()

    def _videos(self, name: str, inventory: Inventory) -> pd.DataFrame:
        workspace, stages = self.workspace, {stage: self.stage(stage, name) for stage in DATASET_STAGES}
        if workspace.sources[name].from_shards:
            length = remembered_frames(inventory.videos, workspace.store)
        else:
            with Pool(1, workspace.settings.hardware.stall_seconds) as pool:
                length = inventory.assumed_frames or typical_frames(
                    inventory.videos, stages["frames"].root, pool
                )
        return planned_videos(stages, inventory.videos, length)

    @cached_property
    def _samples(self) -> Path:
        """A temporary stand-in for `cache`, with those of the plan's samples that are already known."""
        for name in self.inventories:
            out = self.scratch / "resample" / name
            out.parent.mkdir(exist_ok=True)
            if self.states[f"resample/{name}"] == State.DONE:
                out.symlink_to(self.cache / "resample" / name)
            elif name in self.videos:
                rules = resample.jobs(self.stage("resample", name))
                draw_ahead(self.cache / "shard" / name, self.videos[name], rules, out)
        return self.scratch

    def _file(self, dataset: str, sample: SampleSpec) -> Path:
        return self._samples / "resample" / dataset / f"{sample.name}.parquet"

    def _drawn(self, *samples: SampleSpec) -> bool:
        return all(self._file(name, sample).exists() for sample in samples for name in sample.rules)


@contextmanager
def forecast_of(workspace: Workspace) -> Iterator[Forecast]:
    """Yield the workspace's forecast, after adding the current folder's outputs to the store."""
    adopt_outputs(Path(), workspace.store)
    with TemporaryDirectory() as scratch:
        yield Forecast(workspace, Path(scratch))
