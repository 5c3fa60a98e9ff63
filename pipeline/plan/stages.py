"""One plan per stage: all that decides its outputs, and nothing else. None means nothing to do."""

from typing import Any

from ..code import PIPELINE, code_digest
from ..datasets import NAMES
from ..datasets.record import SPLITS
from ..files import file_digest
from ..report.tables import TABLES
from .profiles import PROFILES, default_sampling
from .runs import Registry, RunPlanner
from .workspace import Workspace

Plan = dict[str, Any]
DATASET_STAGES = ("frames", "align", "degrade", "shard", "resample")


def plan_stages(workspace: Workspace, models: Registry) -> dict[str, Plan | None]:
    """Plans by the stage's name: "catalog", "align/ffpp", "train/famdnet"."""
    settings = workspace.settings
    planner = RunPlanner(workspace, models)
    default = planner.famdnet()
    chosen = [name for name in TABLES if {"all", name} & set(settings.tables)]
    tables = {name: [planner.famdnet(**row) for row in TABLES[name].rows] for name in chosen}
    runs = {run["name"]: run for rows in [*tables.values(), [default]] for run in rows}
    trainable = planner.dataset in workspace.roots

    plans: dict[str, Plan | None] = {
        "catalog": {"datasets": list(workspace.roots), "splits": settings.splits.given()},
        **{f"{stage}/{name}": None for stage in DATASET_STAGES for name in NAMES},
        "train/famdnet": {"runs": list(runs.values())} if trainable else None,
        "evaluate/famdnet": {"runs": list(runs.values())} if trainable else None,
        "report": {
            "profile": workspace.profile,
            "synthetic": workspace.synthetic,
            "dataset": planner.dataset,
            "trained": trainable,
            "sample": planner.sample,
            "variants": {TABLES[name].test: settings.variants[TABLES[name].test].given() for name in chosen},
            "changed": workspace.departures,
            "default": default,
            "tables": tables,
            "reported": file_digest(PIPELINE / "report" / "reported.csv"),
        },
    }
    for name in workspace.roots:
        samples = {"famdnet": planner.sample} if name == planner.dataset else {}
        plans |= {f"{stage}/{name}": plan for stage, plan in _plan_dataset(workspace, name, samples).items()}
    return {
        name: plan and plan | {"code": code_digest(f"stages/{name.partition('/')[0]}.py")}
        for name, plan in plans.items()
    }


def _plan_dataset(workspace: Workspace, name: str, samples: dict[str, Plan]) -> dict[str, Plan | None]:
    settings = workspace.settings
    sampling = default_sampling(PROFILES[workspace.profile], name)
    for given in (settings.frames.given(), getattr(settings.frames, name).given()):
        sampling |= {key: given[key] for key in sampling if key in given}
    crops = {
        **sampling,
        "budget": sampling["budget"] or None,
        "decoder": settings.frames.decoder,
        "detector": workspace.face_detector.name,
        "weights": workspace.face_detector.identity(),
        "margin": settings.faces.margin,
    }
    splits = {
        variant: ["test"] for sample in samples.values() for variant in sample["tests"] if variant != "hq"
    }
    splits |= {variant: list(SPLITS) for variant in settings.degrade.store}
    variants = {v: settings.variants[v].given() | {"splits": splits[v]} for v in sorted(splits)}
    return {
        "frames": {"stride": crops["stride"], "budget": crops["budget"], "splits": list(SPLITS)},
        "align": {"crops": crops, "scene_splits": list(SPLITS)},
        "degrade": {
            "crops": crops,
            "variants": variants,
            "seed": settings.degrade.seed,
            "scene_splits": list(SPLITS),
        }
        if variants
        else None,
        "shard": {
            "crops": crops,
            "variants": variants,
            "splits": list(SPLITS),
            "synthetic": workspace.synthetic,
        },
        "resample": {"samples": samples} if samples else None,
    }
