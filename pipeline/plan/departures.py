"""The settings that take a result away from its profile's recipe."""

from ..papers.declaration import Ask, is_score_file
from .networks import DEFAULTS, section_of
from .profiles import PROFILES
from .runs import RunPlanner, model_of


def departures(planner: RunPlanner, asks: list[Ask]) -> list[str]:
    """Those that bear on these cells."""
    settings, profile = planner.workspace.settings, PROFILES[planner.workspace.profile]
    datasets = {name for ask in asks for name in planner.sampler.tested_datasets(ask)}
    datasets |= {name for ask in asks for name in planner.workspace.scope.training_data(ask["protocol"])}
    frames = settings.frames.model_dump(
        exclude_defaults=True, include={"stride", "budget", "scenes", *datasets}
    )
    changed = {f"frames.{key}" for key in frames}
    changed |= {f"evaluate.{key}" for key in settings.evaluate.model_dump(exclude_defaults=True)}
    for key, differs in {
        "faces.detector": planner.workspace.face_detector.name != profile.detector,
        "faces.margin": settings.faces.margin != DEFAULTS.faces.margin,
        "variants.lq": settings.variants["lq"] != DEFAULTS.variants["lq"],
        "seeds": settings.seeds not in (None, profile.seeds) and any(ask.get("every_seed") for ask in asks),
    }.items():
        if differs:
            changed.add(key)
    for protocol in {ask["protocol"] for ask in asks}:
        own = getattr(settings.train, protocol).given()
        changed |= {
            f"train.{protocol}.{key}" if key in own else f"train.{key}"
            for key in planner.sampler.overrides(protocol)
        }
    for model, set_by_row in {(model_of(ask), tuple(ask.get("options", {}))) for ask in asks}:
        if not is_score_file(model):
            keys = planner.networks.changes(model).keys() - set_by_row
            changed |= {f"{section_of(model)}.{key}" for key in keys}
    return sorted(changed)
