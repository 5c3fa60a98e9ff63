"""What every stage starts from: its plan, its output folder and the workspace."""

import os
import shutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from fakeline.pipeline.core.console import exit_on_input_error, say
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import read_json, write_text
from fakeline.pipeline.core.imports import freeze_objects
from fakeline.pipeline.datasets.layout import base_folder
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.store.code import code_digest
from fakeline.pipeline.store.edits import check_loaded_code, watch_code
from fakeline.pipeline.store.locks import shared_lock
from fakeline.pipeline.store.place import move_to_stores_disk

CACHE = Path("cache")
# Stages read this copy, so that editing params.yaml during a run cannot make them contradict their plans.
SETTINGS = CACHE / "plan" / "settings.json"


@dataclass(frozen=True)
class Stage:
    workspace: Workspace
    name: str
    item: str  # the dataset or detector, for stages that exist once per dataset or detector
    plan: dict[str, Any]

    @property
    def root(self) -> Path:
        """The folder that this dataset's paths are relative to."""
        return base_folder(self.workspace.roots[self.item])

    @property
    def out(self) -> Path:
        return self.output_of(self.name)

    def output_of(self, stage: str) -> Path:
        return CACHE / stage / self.item

    def watch_code(self) -> None:
        """Raise InputError if the code differs from the plan's, now or whenever work is stored later."""
        if code_digest(*self.plan["entries"]) != self.plan["code"]:
            raise InputError(f"The code of {self.name} was edited after `plan` ran. Run `dvc repro` again.")
        watch_code(*self.plan["entries"])


def main(name: str, work: Callable[[Stage], None]) -> None:
    """Run `work` as the stage `name`, for the dataset or detector that the command line names."""
    freeze_objects()  # garbage collection over the imports would take a fifth of a short stage's time
    if "DVC_STAGE" in os.environ:
        _end_with_dvc()
    with exit_on_input_error():
        item = "".join(sys.argv[1:2])
        plan = CACHE / "plan" / f"{Path(name, item)}.json"
        if Path(item).name != item or not plan.is_file():
            raise InputError(
                f"There is no {plan}. Run `python -m fakeline.stages.plan`, and name a dataset or detector."
            )
        stage = Stage(Workspace(Settings(**read_json(SETTINGS))), name, item, read_json(plan))
        if stage.plan:
            stage.watch_code()
        if name != "report":
            shutil.rmtree(stage.out, ignore_errors=True)  # as DVC does, for when the stage runs without it
            stage.out.mkdir(parents=True)
        if stage.plan:
            with shared_lock(stage.workspace.store):
                if stage.workspace.from_shards:
                    say(stage.workspace.shards_notice)
                work(stage)
                check_loaded_code()
                if name != "report":
                    move_to_stores_disk(stage.out, stage.workspace.store)
        else:
            write_text(stage.out / "nothing-to-do.txt", "The settings ask for nothing here.\n")


def _end_with_dvc() -> None:
    """Exit when DVC does, since a killed DVC would leave its stage running.

    DVC is the parent process, or the grandparent if a shell stays between the two.
    """
    parent, *older = psutil.Process().parents()
    dvc = older[0] if older and "stages." in " ".join(parent.cmdline()) else parent

    def watch() -> None:
        dvc.wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
