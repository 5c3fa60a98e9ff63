"""Which stages the next `dvc repro` runs."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory

from fakeline.pipeline.core.files import write_json
from fakeline.pipeline.plan.stages import Plan
from fakeline.pipeline.store.dvc_lock import DvcLock, folder_md5, md5_of


class State(StrEnum):
    DONE = "done"
    NEW = "not run yet"
    CHANGED = "reruns"  # its plan, an input or its output is not what DVC recorded
    AFTER = "may rerun"  # if an earlier stage gives another output


def stage_states(
    plans: Mapping[str, Plan | None], record: DvcLock, home: Path, relisted: Collection[str]
) -> dict[str, State]:
    """Return each stage's state, by comparing its plan and inputs with dvc.lock.

    `plans` are in stage order. `relisted` names the datasets whose catalog will change.
    """
    record = _with_stages(record, plans)
    hashes = recorded_hashes(record, home) | _plan_hashes(plans)
    states: dict[str, State] = {}
    for name, plan in plans.items():
        inputs, outputs = record.inputs(name), record.outputs(name)
        if plan is None:  # an idle stage's output does not depend on its other inputs
            inputs = {path: md5 for path, md5 in inputs.items() if path.startswith("cache/plan/")}
        if not outputs:
            states[name] = State.NEW
        elif (
            any(hashes.get(path) != md5 for path, md5 in inputs.items())
            or any(f"cache/catalog/{dataset}" in inputs for dataset in relisted)
            or not all((home / path).exists() for path in outputs)
            or (name == "catalog" and relisted)
        ):
            states[name] = State.CHANGED
        elif any(state != State.DONE and _feeds(stage, inputs) for stage, state in states.items()):
            states[name] = State.AFTER
        else:
            states[name] = State.DONE
    return states


def without_unlisted_datasets(record: DvcLock) -> DvcLock:
    """Drop the stages of datasets that were removed from params.yaml.

    dvc.lock keeps such stages, but the recorded output of `plan` has no file for them.
    """
    try:
        plans = record.files("cache/plan", record.outputs("plan")["cache/plan"])
    except (KeyError, OSError, ValueError):
        return record
    listed = [name for name in record.stages if name == "plan" or f"cache/plan/{name}.json" in plans]
    return _with_stages(record, listed)


def _with_stages(record: DvcLock, names: Collection[str]) -> DvcLock:
    return replace(record, stages={name: stage for name, stage in record.stages.items() if name in names})


def recorded_hashes(record: DvcLock, home: Path) -> dict[str, str]:
    """Return the hash of every stage's dependencies, by path.

    Files inside an output, such as one stage's plan, are hashed here, since DVC records no hash for them.
    """
    parts = [*home.glob("cache/plan/**/*.json"), *home.glob("cache/catalog/*")]
    outputs = {path: md5 for stage in record.stages for path, md5 in record.outputs(stage).items()}
    inputs = {path for stage in record.stages for path in record.inputs(stage)}
    folders = {path: _hash_of_outputs_in(path, outputs, record) for path in inputs if path.count("/") == 1}
    return folders | outputs | {part.relative_to(home).as_posix(): md5_of(part) for part in parts}


def _hash_of_outputs_in(folder: str, outputs: Mapping[str, str], record: DvcLock) -> str:
    """Compute DVC's hash of a folder of outputs, such as cache/shard, from DVC's lists of their files.

    Returns "" if a list is missing.
    """
    files: dict[str, str] = {}
    try:
        for path, md5 in outputs.items():
            if path.startswith(f"{folder}/"):
                files |= record.files(path.removeprefix(f"{folder}/"), md5)
    except (OSError, ValueError):
        return ""
    return folder_md5(files)


def _feeds(stage: str, inputs: Collection[str]) -> bool:
    return f"cache/{stage}" in inputs or f"cache/{stage.partition('/')[0]}" in inputs


def _plan_hashes(plans: Mapping[str, Plan | None]) -> dict[str, str]:
    hashes = {}
    with TemporaryDirectory() as folder:
        for name, plan in plans.items():
            write_json(file := Path(folder, "plan.json"), plan)
            hashes[f"cache/plan/{name}.json"] = md5_of(file)
    return hashes
