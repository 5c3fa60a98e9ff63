"""Why a run that was trained before will be trained again."""

from collections import defaultdict
from typing import Any

from fakeline.pipeline.core.text import counted
from fakeline.pipeline.engine.runs.specs import RunSpec
from fakeline.pipeline.engine.weights_header import about_or_empty
from fakeline.pipeline.protocols.papers import DETECTOR_STAGES
from fakeline.pipeline.store.first_keys import first_identities
from fakeline.pipeline.store.steps import released
from fakeline.stages.forecast.forecast import Forecast
from fakeline.stages.forecast.states import State

UNSET = "its default"
OTHER_DATA = "the images or labels to train and validate on changed"


def retraining_lines(forecast: Forecast) -> list[str]:
    names = defaultdict(list)
    for stage in (stage for stage in DETECTOR_STAGES if forecast.states[f"train/{stage}"] != State.DONE):
        for run in forecast.runs(stage):
            training = forecast.training(run)
            before = about_or_empty(forecast.cache / "train" / stage / run.name / "weights.safetensors")
            if not before or (training and (training.entry.sealed or training.skip_reason)):
                continue
            if training:
                names[f"again, as {'; '.join(_changes(before, run)) or OTHER_DATA}"].append(run.name)
            elif changes := _changes(before, run):
                names[f"again, as {'; '.join(changes)}"].append(run.name)
            else:
                names["again if the new crops change their images or labels"].append(run.name)
    return [
        line
        for why, runs in names.items()
        for line in (f"Training {counted(len(runs), 'run')} {why}:", *(f"  {run}" for run in runs))
    ]


def _changes(before: dict[str, Any], run: RunSpec) -> list[str]:
    now = run.identity()
    alike = [first for first in first_identities(now) if first["code"] == before["code"]]
    if any(first["recipe"] == before["recipe"] for first in alike):
        before = before | {"recipe": now["recipe"]}
    if alike:
        before = before | {"code": run.code}
    changes = _code_changes(before["code"], run.code)
    old, new = (_settings(about) for about in (before, now))
    changed = [key for key in old | new if old.get(key) != new.get(key) and key != "scaled"]
    return changes + [f"{key} changed from {old.get(key, UNSET)} to {new.get(key, UNSET)}" for key in changed]


def _settings(about: dict[str, Any]) -> dict[str, Any]:
    plain = {key: about[key] for key in ("pretrained", "view", "profile", "synthetic")}
    return plain | about["options"] | about["recipe"]


def _code_changes(before: str, now: str) -> list[str]:
    new = dict(part.split() for part in now.split(", "))
    if " " in before:
        old = dict(part.split() for part in before.split(", "))
    else:  # release 0.2.0 wrote a single hash, which stands for version 1 of every step
        old = new | {name: "1" for name in new if name in released()}
    changes = []
    for name, key in new.items():
        if key != old.get(name):
            step = released().get(name, {})
            if "+" in key or "+" in old.get(name, "") or not step:
                changes.append(f"the code of {name if step else 'the network'} was edited")
            else:
                note = f" ({step['change']})" if "change" in step else ""
                changes.append(f"{name} went from version {old.get(name, 'none')} to {key}{note}")
    return changes or ["0.2.0 keyed it on code that this release does not know"] * (before != now)
