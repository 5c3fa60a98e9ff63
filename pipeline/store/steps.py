"""Keys for code: a step's version while its code is as released, plus its hash once it is edited.

`steps.json` holds each version and the released code's hash. `make keys` refreshes it.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..core.files import read_json
from .code import code_digest, code_files, entry_of

RELEASED = Path(__file__).with_name("steps.json")
# This code is not hashed, since its results enter the keys as values: settings, labels and file hashes.
PLANNING = (
    "pipeline/datasets/",
    "pipeline/demo/",
    "pipeline/protocols/",
    "pipeline/core/section.py",
    "pipeline/plan/settings.py",
    "pipeline/plan/training_settings.py",
)
FACES = "pipeline/faces/"  # every stage imports this through the workspace, but only cropping runs it


class Step(NamedTuple):
    entries: tuple[str, ...]
    without: tuple[str, ...] = ()

    @property
    def files(self) -> set[Path]:
        return code_files(*self.entries, without=self.without)

    @property
    def hash(self) -> str:
        return code_digest(*self.entries, without=self.without)


NETWORKS = ("famdnet", "fmsi", "yolov9_arc", "spectranet", "baselines")  # folders of `models`
STEPS = {
    "crop": Step(
        ("stages/frames.py", "stages/align.py", "stages/degrade.py", "pipeline/preprocess/folder.py"),
        (*PLANNING, "pipeline/preprocess/degradations/", "pipeline/preprocess/degrade.py"),
    ),
    "degrade": Step(("stages/degrade.py",), PLANNING),
    "sample": Step(("stages/shard.py", "stages/resample.py"), (*PLANNING, FACES)),
    "masks": Step(("pipeline/sampling/masks.py",), PLANNING),
    "train": Step(("stages/train.py",), (*PLANNING, FACES)),
    "score": Step(("stages/evaluate.py",), (*PLANNING, FACES)),
    "demo": Step(("pipeline/demo/generate.py",)),
} | {name: Step((f"models/{name}",)) for name in NETWORKS}


@cache
def released() -> dict[str, dict[str, Any]]:
    return read_json(RELEASED)


@cache
def step_key(name: str) -> str:
    """Return a step's key, such as "2", or "2+5be1c0d2a3f4" once the code has been edited."""
    step, found = released()[name], STEPS[name].hash
    return str(step["version"]) if found == step["hash"] else f"{step['version']}+{found[:12]}"


def exclusions_version() -> int:
    """Return the version of the exclusions. A release that can use more videos raises it to retry them."""
    return released()["exclusions"]["version"]


def network_keys(entry: str) -> dict[str, str]:
    """Return a built-in network's step key, or a plug-in's hash and the keys of the networks it builds on."""
    if (name := entry.removeprefix("models/")) in NETWORKS:
        return {name: step_key(name)}
    reached = {"/".join(entry_of(path).split("/")[:2]) for path in code_files(entry)}
    used = [name for name in NETWORKS if f"models/{name}" in reached or name == "baselines"]
    return {name: step_key(name) for name in used} | {"own": plugin_hash(entry, "train", *used)}


def plugin_hash(entry: str, *steps: str) -> str:
    """Hash a plug-in and its imports, except the code of `steps`, which have keys of their own."""
    covered = (entry_of(path) for step in steps for path in STEPS[step].files)
    return code_digest(entry, without=tuple(covered))
