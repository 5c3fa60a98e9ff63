"""Finding the settings that differ from the profile's recipe."""

from fakeline import models

from ..core.plugins import plugin_entry
from ..core.section import is_score_file
from ..engine.recipe import Recipe
from ..faces.choice import PUBLISHED
from ..protocols.papers import PAPER_DATASETS, find_protocol
from ..protocols.profiles import PROFILES
from ..protocols.tables import CellSpec
from .networks import section_of
from .recipes import method_settings, model_of, protocol_settings
from .runs import RunPlanner
from .settings import Settings

DEFAULTS = Settings()
RECIPE_DEFAULTS = {key: field.default for key, field in Recipe.model_fields.items()}
# For each setting of `evaluate`, the `frames` or `metric` of the cells that depend on it.
EVALUATE_USERS = {
    "draws": "draws",
    "draw_frames": "draws",
    "robustness_frames": "few",
    "blocks": "p_wilcoxon",
}


def departures(planner: RunPlanner, specs: list[CellSpec]) -> list[str]:
    """List the changed settings and replaced built-ins that affect these cells."""
    settings, profile = planner.workspace.settings, PROFILES[planner.workspace.profile]
    face_detector = planner.workspace.face_detector
    datasets = {name for spec in specs for name in planner.sampler.tested_datasets(spec)}
    datasets |= {name for spec in specs for name in planner.workspace.training_data(spec["protocol"])}
    frames = settings.frames.model_dump(
        exclude_defaults=True, include={"stride", "budget", "scenes", *map(str.lower, datasets)}
    )
    changed = {f"frames.{key}" for key, value in frames.items() if value != {}}
    used = {spec.get("frames") for spec in specs} | {spec.get("metric") for spec in specs}
    evaluate = settings.evaluate.model_dump(exclude_defaults=True)
    changed |= {f"evaluate.{key}" for key in evaluate if EVALUATE_USERS.get(key, "no cell") in used}
    sources = planner.workspace.sources
    draws_splits = any(not sources[name].dataset.gives_all_splits for name in datasets & sources.keys())
    for key, differs in {
        "faces.detector": face_detector.name != profile.detector,
        "faces.weights": face_detector.identity() != PUBLISHED[face_detector.name],
        "splits": settings.splits.common() != DEFAULTS.splits.common() and draws_splits,
        "faces.margin": settings.faces.margin != DEFAULTS.faces.margin,
        "variants.lq": settings.variants["lq"] != DEFAULTS.variants["lq"],
        "seeds": settings.seeds not in (None, profile.seeds)
        and any(spec.get("every_seed") for spec in specs),
    }.items():
        if differs:
            changed.add(key)
    for name in datasets & sources.keys():
        usual_kind, written = sources[name].dataset.cropped, settings.datasets[name].cropped
        if usual_kind != "auto" and written not in (None, usual_kind) and not planner.workspace.synthetic:
            changed.add(f"datasets.{name}.cropped")
    for protocol in {spec["protocol"] for spec in specs}:
        own = settings.train.named(protocol)
        declared, name = find_protocol(protocol), planner.workspace.profile
        usual = RECIPE_DEFAULTS | declared.recipe_under(name) | declared.frames_under(name)
        for key, value in protocol_settings(planner.workspace, protocol).items():
            if value != usual.get(key):
                changed.add(f"train.{protocol}.{key}" if key in own else f"train.{key}")
    for model, set_by_row in {(model_of(spec), tuple(spec.get("options", {}))) for spec in specs}:
        if not is_score_file(model):
            keys = planner.networks.changes(model).keys() - set_by_row
            changed |= {f"{section_of(model)}.{key}" for key in keys}
    changed |= {f"train.{model_of(s)}.{key}" for s in specs for key in method_settings(planner.workspace, s)}
    replaced = {*map(model_of, specs), *map(str.lower, datasets)} & {*models.names(), *PAPER_DATASETS}
    return sorted(changed | {plugin_entry(name) for name in replaced} - {""})
