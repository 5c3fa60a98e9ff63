"""The settings that take a result away from its profile's recipe."""

from ..faces.choice import PUBLISHED
from ..protocols.tables import CellSpec, is_score_file
from .networks import DEFAULTS, section_of
from ..protocols.profiles import PROFILES, default_frames
from .recipes import recipe
from .runs import RunPlanner, model_of

# The frames or the metric by which a cell depends on each setting of `evaluate`.
EVALUATE_USERS = {
    "draws": "draws",
    "draw_frames": "draws",
    "robustness_frames": "few",
    "blocks": "p_wilcoxon",
}


def departures(planner: RunPlanner, specs: list[CellSpec]) -> list[str]:
    """Those that bear on these cells."""
    settings, profile = planner.workspace.settings, PROFILES[planner.workspace.profile]
    face_detector = planner.workspace.face_detector
    datasets = {name for spec in specs for name in planner.sampler.tested_datasets(spec)}
    datasets |= {name for spec in specs for name in planner.workspace.context.training_data(spec["protocol"])}
    frames = settings.frames.model_dump(
        exclude_defaults=True, include={"stride", "budget", "scenes", *datasets}
    )
    changed = {f"frames.{key}" for key in frames}
    used = {spec.get("frames") for spec in specs} | {spec.get("metric") for spec in specs}
    evaluate = settings.evaluate.model_dump(exclude_defaults=True)
    changed |= {f"evaluate.{key}" for key in evaluate if EVALUATE_USERS.get(key, "no cell") in used}
    for key, differs in {
        "faces.detector": face_detector.name != profile.detector,
        "faces.weights": face_detector.identity() != PUBLISHED[face_detector.name],
        "splits": settings.splits.shares != DEFAULTS.splits.shares and bool(datasets - {"ffpp"}),
        "faces.margin": settings.faces.margin != DEFAULTS.faces.margin,
        "variants.lq": settings.variants["lq"] != DEFAULTS.variants["lq"],
        "seeds": settings.seeds not in (None, profile.seeds) and any(spec.get("every_seed") for spec in specs),
    }.items():
        if differs:
            changed.add(key)
    for protocol in {spec["protocol"] for spec in specs}:
        own = getattr(settings.train, protocol).given()
        usual = recipe(protocol, planner.workspace.profile).model_dump() | default_frames(profile, protocol)
        for key, value in planner.sampler.overrides(protocol).items():
            if value != usual.get(key):
                changed.add(f"train.{protocol}.{key}" if key in own else f"train.{key}")
    for model, set_by_row in {(model_of(spec), tuple(spec.get("options", {}))) for spec in specs}:
        if not is_score_file(model):
            keys = planner.networks.changes(model).keys() - set_by_row
            changed |= {f"{section_of(model)}.{key}" for key in keys}
    return sorted(changed)
