"""Builds one plan per stage, with exactly what determines its outputs. None means nothing to do."""

from typing import Any

from ..core.files import digest, file_digest
from ..core.plugins import plugin_entry
from ..core.section import is_score_file
from ..datasets.record import SPLITS
from ..engine.methods import code_entry
from ..engine.runs.specs import EvaluationSpec, SampleSpec
from ..preprocess.degradations.kinds import VIDEO_CODEC, code_of, find_degradation
from ..protocols.papers import DETECTOR_STAGES, find_protocol
from ..protocols.profiles import PROFILES, SCENES
from ..sampling.rule import SamplingRule
from ..store.code import PIPELINE, code_digest
from ..store.steps import exclusions_version, step_key
from .checks import check_section_names, check_variants
from .layout import IN_C23, ReportLayout
from .networks import Networks
from .runs import RunPlanner
from .tables import TablePlanner
from .workspace import Workspace

Plan = dict[str, Any]
DATASET_STAGES = ("frames", "align", "degrade", "shard", "resample")
STEPS_OF = {
    "align": ["crop"],
    "degrade": ["crop", "degrade"],
    "shard": ["sample", "masks"],
    "evaluate": ["score"],
}


def plan_stages(workspace: Workspace) -> dict[str, Plan | None]:
    """Return the plans by stage name, such as "catalog", "align/ffpp" or "train/famdnet"."""
    settings, networks = workspace.settings, Networks(workspace)
    check_variants(settings)
    tables = TablePlanner(RunPlanner(workspace, networks))
    tables.resolve()
    planned_runs = [evaluation.run for evaluation in tables.planner.evaluations.values()]
    check_section_names(settings, {run.model for run in planned_runs})
    networks.check(planned_runs)
    # Sort by seed, then the runs with the fewest changes first, so that tables fill early.
    evaluations = sorted(
        tables.planner.evaluations.values(), key=lambda e: (e.run.seed, len(e.run.name), e.run.name)
    )
    samples = [sample for evaluation in evaluations for sample in _samples_of(evaluation)]
    samples += [sample for figure in tables.figures.values() for sample in figure.samples.values()]
    rules = {
        name: dict(sorted({s.name: s.rules[name] for s in samples if name in s.rules}.items()))
        for name in workspace.roots
    }
    needed = [name for name in rules if rules[name] or _stored(workspace, name)]

    plans: dict[str, Plan | None] = {
        "catalog": {"datasets": needed, "listed": list(settings.datasets), "splits": settings.splits.common()}
    }
    for name in dict.fromkeys([*workspace.roots, *settings.datasets]):
        planned = _plan_dataset(workspace, name, rules[name]) if name in needed else {}
        plans |= {f"{stage}/{name}": planned.get(stage) for stage in DATASET_STAGES}
    for name in DETECTOR_STAGES:
        own = [evaluation for evaluation in evaluations if evaluation.run.stage == name]
        runs = [e.run.model_dump(mode="json") for e in own if not is_score_file(e.run.model)]
        plans[f"train/{name}"] = {"runs": runs} if runs else None
        plans[f"evaluate/{name}"] = {"runs": [e.model_dump(mode="json") for e in own]} if own else None
    plans["report"] = _layout(tables, evaluations, needed).model_dump(mode="json")
    return {name: plan and plan | _code(name, plan, evaluations) for name, plan in plans.items()}


def _code(name: str, plan: Plan, evaluations: list[EvaluationSpec]) -> Plan:
    """Return the plan's fields that identify the stage's code.

    Any edit to code that a stage loads reruns the stage. The step keys then decide whether stored work is
    reused.
    """
    stage, _, item = name.partition("/")
    own = [each for each in evaluations if each.run.stage == item and stage in ("train", "evaluate")]
    entries = {
        f"stages/{stage}.py",
        *(code_entry(e.run.model) for e in own if not is_score_file(e.run.model)),
    }
    kinds = [variant["kind"] for variant in plan["variants"].values()] if stage == "degrade" else []
    if stage == "evaluate":
        kinds = [test.degradation[0] for each in own for test in each.tests.values() if test.degradation]
    entries.update(filter(None, map(plugin_entry, kinds)))
    steps = {step: step_key(step) for step in STEPS_OF.get(stage, ())}
    return {"code": code_digest(*entries), "entries": sorted(entries), "steps": steps}


def _samples_of(evaluation: EvaluationSpec) -> list[SampleSpec]:
    run = evaluation.run
    training = [] if is_score_file(run.model) else [run.train, run.val]
    return [*training, *(test.sample for test in evaluation.tests.values()), *evaluation.probes.values()]


def _stored(workspace: Workspace, dataset: str) -> list[str]:
    return [name for name in workspace.settings.degrade.store if workspace.has_variant(dataset, name)]


def _plan_dataset(workspace: Workspace, name: str, rules: dict[str, SamplingRule]) -> dict[str, Plan | None]:
    settings, dataset = workspace.settings, workspace.sources[name].dataset
    sampling = {"stride": PROFILES[workspace.profile].stride, "budget": 0, "scenes": SCENES}
    sampling |= dataset.frames.get(workspace.profile, {})
    given = settings.frames.common() | settings.frames.named(name)
    sampling |= {key: given[key] for key in sampling if key in given}
    crops = {
        **sampling,
        "budget": sampling["budget"] or None,
        "decoder": settings.frames.decoder,
        "detector": workspace.face_detector.name,
        "weights": workspace.face_detector.identity(),
        "margin": settings.faces.margin,
    }
    written = None if workspace.synthetic else settings.datasets[name].cropped
    if cropped := dataset.cropped if written is None else written:
        crops["cropped"] = cropped
    trains_boxes = any(rule.scenes and rule.split != "test" for rule in rules.values())
    whole = dataset.training_scenes or "scenes" in given or trains_boxes
    cropping = {
        "crops": crops,
        "scene_splits": list(SPLITS) if whole else ["test"],
        "retry": workspace.faults(name),
        "exclusions": exclusions_version(),
        "max_failed": settings.frames.max_failed,
    }

    wanted = {(rule.variant, rule.split) for rule in rules.values()}
    wanted |= {(variant, split) for variant in _stored(workspace, name) for split in SPLITS}
    # The variant that `align` crops. Without better videos, it takes the c40 ones as they are.
    first = "hq" if workspace.has_variant(name, "hq") else min(wanted)[0]
    wanted |= {(first, "test") for rule in rules.values() if rule.apart_from_test}
    aligned = {} if first == "hq" else {"variant": first}
    splits = [split for split in SPLITS if any(split == needed for _, needed in wanted)]
    variants: dict[str, Plan] = {
        variant: settings.variants[variant].given()
        | {"splits": [s for s in SPLITS if (variant, s) in wanted]}
        for variant in sorted({variant for variant, _ in wanted} - {first})
    }
    degrading: Plan = {"variants": variants, "seed": settings.degrade.seed}
    degrading["kinds"] = [
        code_of(variant["kind"]) for variant in variants.values() if variant["kind"] != VIDEO_CODEC
    ]
    return {
        "frames": {"stride": crops["stride"], "budget": crops["budget"], "splits": splits} | aligned,
        "align": cropping | aligned,
        "degrade": cropping | degrading if variants else None,
        "shard": {
            "crops": crops,
            "variants": variants,
            "splits": splits,
            "synthetic": workspace.synthetic,
            "single_face_only": dataset.single_face_only,
            "retry": workspace.faults(f"{name}-masks"),
            **aligned,
        },
        "resample": {"samples": {key: rule.model_dump() for key, rule in rules.items()}} if rules else None,
    }


def _layout(tables: TablePlanner, evaluations: list[EvaluationSpec], datasets: list[str]) -> ReportLayout:
    workspace, settings = tables.planner.workspace, tables.planner.workspace.settings
    files = [PIPELINE / "report" / "reported.csv", *PIPELINE.glob("report/**/*.html")]
    shown = [*tables.tables.values(), *tables.figures.values()]
    lacking = [name for item in shown for cell in item.cells for name in cell.needs]
    lacking += [name for figure in tables.figures.values() for name in figure.needs]
    return ReportLayout(
        profile=workspace.profile,
        synthetic=workspace.synthetic,
        train_on=workspace.train_on,
        datasets=datasets,
        titles={name: _title(workspace, name) for name in dict.fromkeys([*workspace.roots, *lacking])},
        full_sizes={name: dict(workspace.sources[name].dataset.full_sizes) for name in datasets},
        protocol_titles={e.run.protocol: find_protocol(e.run.protocol).title for e in evaluations},
        variants={
            name: each.given() | {"unit": _unit(each.kind)} for name, each in settings.variants.items()
        },
        seed=settings.seed,
        blocks=settings.evaluate.blocks,
        bootstrap=settings.evaluate.bootstrap,
        tables=tables.tables,
        figures=tables.figures,
        evaluations={evaluation.run.name: evaluation for evaluation in evaluations},
        headline=tables.headline,
        changed=sorted({key for item in shown for key in item.changed}),
        files=digest(sorted(map(file_digest, files))),
    )


def _title(workspace: Workspace, needed: str) -> str:
    return workspace.title(needed.removesuffix(IN_C23)) + IN_C23 * needed.endswith(IN_C23)


def _unit(kind: str) -> str:
    return "CRF" if kind == VIDEO_CODEC else find_degradation(kind).unit
