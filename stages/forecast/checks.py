"""Checking the machine against the plan, so that predictable failures come now and not after hours."""

import os
import platform
import shutil
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import pandas as pd
import psutil

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import digest
from fakeline.pipeline.core.gpus import find_device
from fakeline.pipeline.core.memo import Memo
from fakeline.pipeline.core.text import counted, size
from fakeline.pipeline.engine.devices.scheduling import NO_GPU, usable_gpus
from fakeline.pipeline.engine.runs.specs import RunSpec
from fakeline.pipeline.plan.networks import Networks
from fakeline.pipeline.preprocess.variants import failed_before
from fakeline.pipeline.protocols.papers import DETECTOR_STAGES
from fakeline.pipeline.protocols.profiles import PROFILES
from fakeline.pipeline.store.dvc_config import dvc_cache, fit_to_machine
from fakeline.pipeline.store.locks import has_flock

from .forecast import Forecast
from .rates import Rates
from .states import State
from .work import work_left

Level = Literal["ok", "warning", "error"]
Results = Iterator[tuple[Level, str]]


class Finding(NamedTuple):
    topic: str
    level: Level
    text: str


def examine(forecast: Forecast, thorough: bool) -> Iterator[Finding]:
    """Run the checks and yield their findings.

    `thorough` also checks what the unfinished work does not need, and runs the compiler instead of only
    looking for it.
    """
    doctor = Doctor(forecast, thorough)
    checks: dict[str, Callable[[], Results]] = {
        "Locks": doctor.locks,
        "Datasets": doctor.datasets,
        "Device": doctor.device,
        "Compiler": doctor.compiler,
        "Face detector": doctor.face_detector,
        "Weights": doctor.weights,
        "Disk": doctor.disk,
    }
    for topic, check in checks.items():
        try:
            for level, text in check():
                yield Finding(topic, level, text)
        except InputError as error:
            yield Finding(topic, "error", str(error))
            if topic in ("Locks", "Datasets"):  # the other checks depend on these
                return


def preflight(forecast: Forecast) -> None:
    """Run the quick checks, and raise InputError if one fails.

    A pass is remembered until the plans, the settings or the visible GPUs change, or the machine restarts.
    """
    workspace = forecast.workspace
    machine = platform.node(), round(psutil.boot_time()), os.environ.get("CUDA_VISIBLE_DEVICES")
    key = digest(forecast.plans, workspace.settings.model_dump(mode="json"), machine)
    passed = Memo(workspace.store / "preflight.jsonl")
    if key in passed:
        return
    errors = []
    for finding in examine(forecast, thorough=False):
        if finding.level == "error" and finding.topic not in ("Device", "Weights"):
            raise InputError(finding.text)
        if finding.level == "error":
            errors.append(finding.text)
        elif finding.level == "warning":
            say(f"Warning: {finding.text}")
    if errors:
        skip = "To crop here and train elsewhere, set hardware.preflight to false."
        raise InputError("\n".join([*errors, skip]))
    passed[key] = True


class Doctor:
    def __init__(self, forecast: Forecast, thorough: bool) -> None:
        self.forecast, self.thorough, self.workspace = forecast, thorough, forecast.workspace
        self.hardware = self.workspace.settings.hardware
        self.miniature = PROFILES[self.workspace.profile].miniature
        self.chosen_device: str | None = None  # None until the device has passed its check

    def locks(self) -> Results:
        store = self.workspace.store
        kind = "Locking works in" if has_flock(store) else "Using lock files, since flock does not work in"
        yield "ok", f"{kind} {store}."
        for change in fit_to_machine(self.workspace.home):
            yield "warning", change

    def datasets(self) -> Results:
        """Check that each dataset can be listed, which also downloads any missing split files."""
        planned = self.forecast.videos  # calls jobs() of `frames` and `align`, which may raise InputError
        for name, inventory in self.forecast.inventories.items():
            if name in self.workspace.from_shards:
                yield self._from_shards(name, planned.get(name))
            elif inventory:
                yield (
                    "ok",
                    f"{name} has {counted(inventory.videos['id'].nunique(), 'video')}, and its splits.",
                )
            else:
                yield "ok", f"{name} is synthetic, and not made yet."

    def device(self) -> Results:
        # Miniatures run anywhere, and importing torch to find that out would slow every start.
        anywhere = self.miniature and self.hardware.device == "auto" and not self.hardware.tune
        if not self.thorough and (anywhere or not self._unfinished("train", "evaluate")):
            return
        gpus = usable_gpus(self.hardware, self.miniature, self.workspace.store)
        for gpu in gpus:
            yield "ok", f"{gpu.device} is {gpu.name}, with {size(gpu.memory)}."
        self.chosen_device = gpus[0].device if gpus else find_device(self.hardware.device)
        if not gpus:
            slow = not self.miniature and self.hardware.device == "auto"
            yield (("warning", NO_GPU) if slow else ("ok", f"Networks run on {self.chosen_device}."))

    def compiler(self) -> Results:
        if not (device := self.chosen_device):
            return
        long_runs = device.startswith("cuda") and not self.miniature
        tune = long_runs if self.hardware.tune is None else self.hardware.tune
        if not tune or self.hardware.deterministic:
            yield "ok", "Not needed."
            return
        from fakeline.pipeline.engine.devices.compiling import compiler_fault, try_compiler

        if fault := (try_compiler if self.thorough else compiler_fault)(device):
            yield "warning", f"Training will not be compiled, so it will be slower. {fault}"
        else:
            yield "ok", f"It compiles for {device}."

    def face_detector(self) -> Results:
        detector = self.workspace.face_detector
        if set(self.forecast.inventories) <= set(self.workspace.from_shards):
            yield "ok", "Not needed."
        elif self.thorough or (detector.name != "mtcnn" and self._unfinished("align", "degrade")):
            detector.load()
            yield "ok", f"{detector.name} loads."

    def weights(self) -> Results:
        """Build each pretrained network, which downloads its weights into the cache for offline nodes."""
        networks = Networks(self.workspace)
        runs = [run for stage in DETECTOR_STAGES for run in self.forecast.runs(stage) if run.pretrained]
        needed = {(run.model, run.options.get("backbone")): run for run in runs if self._to_train(run)}
        for run in needed.values():
            try:
                networks.builder(run)()
                yield "ok", f"The pretrained weights of {run.model} load."
            except InputError as error:
                yield "error", str(error)
        if not needed:
            yield "ok", "No remaining run needs pretrained weights."

    def disk(self) -> Results:
        store, rates = self.workspace.store, Rates(self.workspace.store)
        stages = self._unfinished("align", "degrade", "train")
        needed = sum(work_left(self.forecast, rates, stage).bytes for stage in stages)
        free = shutil.disk_usage(store).free
        text = f"The work left takes about {size(needed)}, and the disk of {store} has {size(free)} free."
        yield (
            ("ok", text)
            if needed <= free
            else ("warning", f"{text} See `fakeline prune`, or take fewer frames.")
        )
        if (cache := dvc_cache(self.workspace.home)).exists() and cache.stat().st_dev != store.stat().st_dev:
            twice = f"DVC's cache, {cache}, is on another disk than the store, so all is stored twice."
            yield "warning", f"{twice} `fakeline move-store DIR` keeps them together."

    def _from_shards(self, name: str, videos: pd.DataFrame | None) -> tuple[Level, str]:
        if videos is not None:
            failed = videos["key"].isin(failed_before(self.workspace.store).values.keys())
            if needed := (videos["todo"] & videos["needs_video"] & ~videos["held"] & ~failed).sum():
                return "error", (
                    f"The settings need crops of {counted(needed, 'video')} that the shards of {name} lack, "
                    f"and {self.workspace.roots[name]} has no videos. Crop where they are, and pull again."
                )
        return "ok", f"{name} is read from its shards, since its videos are not here."

    def _unfinished(self, *kinds: str) -> list[str]:
        return [
            stage
            for stage, plan in self.forecast.plans.items()
            if plan and stage.partition("/")[0] in kinds and self.forecast.states[stage] != State.DONE
        ]

    def _to_train(self, run: RunSpec) -> bool:
        if f"train/{run.stage}" not in self._unfinished("train"):
            return False
        training = self.forecast.training(run)
        return not (training and (training.entry.sealed or training.skip_reason))
