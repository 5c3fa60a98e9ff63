"""One plan per stage: all that decides its outputs, and nothing else. None means nothing to do."""

from typing import Any

from ..datasets import NAMES
from ..datasets.record import SPLITS
from ..preprocess.degradations.kinds import code_of
from ..core.files import digest, file_digest
from ..protocols.tables import is_score_file
from .layout import ReportLayout
from ..engine.runs.specs import STAGES, EvaluationSpec, SampleSpec
from ..sampling.rule import SamplingRule
from ..store.code import PIPELINE, code_digest
from ..store.steps import exclusions_version, step_key
from .tables import TablePlanner
from .networks import Networks, Registry
from ..protocols.profiles import PROFILES, default_sampling
from .runs import RunPlanner
from .workspace import Workspace

Plan = dict[str, Any]
DATASET_STAGES = ("frames", "align", "degrade", "shard", "resample")
STEPS_OF = {
    "align": ["crop"],
    "degrade": ["crop", "degrade"],
    "shard": ["sample", "masks"],
    "evaluate": ["score"],
}


def plan_stages(workspace: Workspace, models: Registry) -> dict[str, Plan | None]:
    """Plans by the stage's name: "catalog", "align/ffpp", "train/famdnet"."""
    settings, networks = workspace.settings, Networks(workspace, models)
    networks.check()
    exhibits = TablePlanner(RunPlanner(workspace, networks))
    exhibits.resolve()
    # First seeds come first, and among them the plainest runs, so that tables fill early.
    evaluations = sorted(
        exhibits.planner.evaluations.values(), key=lambda e: (e.run.seed, len(e.run.name), e.run.name)
    )
    samples = [sample for evaluation in evaluations for sample in _samples_of(evaluation)]
    samples += [sample for figure in exhibits.figures.values() for sample in figure.samples.values()]
    rules = {
        name: dict(sorted({s.name: s.rules[name] for s in samples if name in s.rules}.items()))
        for name in workspace.roots
    }
    needed = [name for name in rules if rules[name] or settings.degrade.store]

    plans: dict[str, Plan | None] = {"catalog": {"datasets": needed, "splits": settings.splits.shares}}
    for name in NAMES:
        planned = _plan_dataset(workspace, name, rules[name]) if name in needed else {}
        plans |= {f"{stage}/{name}": planned.get(stage) for stage in DATASET_STAGES}
    for name in STAGES:
        own = [evaluation for evaluation in evaluations if evaluation.run.stage == name]
        runs = [e.run.model_dump(mode="json") for e in own if not is_score_file(e.run.model)]
        plans[f"train/{name}"] = {"runs": runs} if runs else None
        plans[f"evaluate/{name}"] = {"runs": [e.model_dump(mode="json") for e in own]} if own else None
    plans["report"] = _layout(exhibits, evaluations, needed).model_dump(mode="json")
    return {name: plan and plan | _code(name, evaluations, models) for name, plan in plans.items()}


def _code(name: str, evaluations: list[EvaluationSpec], models: Registry) -> Plan:
    """Any edit of what a stage loads reruns it. Whether it then finds its work stored is up to the keys."""
    stage, _, item = name.partition("/")
    entries = {f"stages/{stage}.py", *["pipeline/degradation"] * (stage in ("degrade", "evaluate"))}
    for run in (evaluation.run for evaluation in evaluations):
        if run.stage == item and not is_score_file(run.model):
            entries.add(models.code_entry(run.model))
    steps = {step: step_key(step) for step in STEPS_OF.get(stage, ())}
    return {"code": code_digest(*entries), "entries": sorted(entries), "steps": steps}


def _samples_of(evaluation: EvaluationSpec) -> list[SampleSpec]:
    run = evaluation.run
    training = [] if is_score_file(run.model) else [run.train, run.val]
    return [*training, *(test.sample for test in evaluation.tests.values()), *evaluation.probes.values()]


def _plan_dataset(workspace: Workspace, name: str, rules: dict[str, SamplingRule]) -> dict[str, Plan | None]:
    settings = workspace.settings
    sampling = default_sampling(PROFILES[workspace.profile], name)
    given = settings.frames.given() | getattr(settings.frames, name).given()
    sampling |= {key: given[key] for key in sampling if key in given}
    crops = {
        **sampling,
        "budget": sampling["budget"] or None,
        "decoder": settings.frames.decoder,
        "detector": workspace.face_detector.name,
        "weights": workspace.face_detector.identity(),
        "margin": settings.faces.margin,
    }
    # Box detectors train on these two datasets, and are tested on all. No choice of tables changes a crop.
    whole = name in ("dfdc", "own") or "scenes" in given
    cropping = {
        "crops": crops,
        "scene_splits": list(SPLITS) if whole else ["test"],
        "retry": workspace.faults(name),
        "exclusions": exclusions_version(),
        "max_failed": settings.frames.max_failed,
    }

    wanted = {(rule.variant, rule.split) for rule in rules.values()}
    wanted |= {("hq", "test") for rule in rules.values() if rule.apart_from_test}
    wanted |= {(variant, split) for variant in settings.degrade.store for split in SPLITS}
    splits = [split for split in SPLITS if any(split == needed for _, needed in wanted)]
    variants: dict[str, Plan] = {
        variant: settings.variants[variant].given()
        | {"splits": [s for s in SPLITS if (variant, s) in wanted]}
        for variant in sorted({variant for variant, _ in wanted} - {"hq"})
    }
    degrading: Plan = {"variants": variants, "seed": settings.degrade.seed}
    degrading["kinds"] = [
        code_of(variant["kind"]) for variant in variants.values() if variant["kind"] != "x264"
    ]
    return {
        "frames": {"stride": crops["stride"], "budget": crops["budget"], "splits": splits},
        "align": cropping,
        "degrade": cropping | degrading if variants else None,
        "shard": {
            "crops": crops,
            "variants": variants,
            "splits": splits,
            "synthetic": workspace.synthetic,
            "retry": workspace.faults(f"{name}-masks"),
        },
        "resample": {"samples": {key: rule.model_dump() for key, rule in rules.items()}} if rules else None,
    }


def _layout(exhibits: TablePlanner, evaluations: list[EvaluationSpec], datasets: list[str]) -> ReportLayout:
    workspace, settings = exhibits.planner.workspace, exhibits.planner.workspace.settings
    files = [
        PIPELINE / "report" / "reported.csv",
        *PIPELINE.glob("pages/*.html"),
        *PIPELINE.glob("report/*.html"),
    ]
    shown = [*exhibits.tables.values(), *exhibits.figures.values()]
    return ReportLayout(
        profile=workspace.profile,
        synthetic=workspace.synthetic,
        own=workspace.context.own,
        datasets=datasets,
        variants={name: variant.given() for name, variant in settings.variants.items()},
        seed=settings.seed,
        blocks=settings.evaluate.blocks,
        bootstrap=settings.evaluate.bootstrap,
        tables=exhibits.tables,
        figures=exhibits.figures,
        evaluations={evaluation.run.name: evaluation for evaluation in evaluations},
        headline=exhibits.headline,
        changed=sorted({key for item in shown for key in item.changed}),
        files=digest(sorted(map(file_digest, files))),
    )
