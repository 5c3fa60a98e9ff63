"""Each run's recipe and frames, from its protocol, its method and the section `train` of params.yaml."""

from typing import Any

from pydantic import ValidationError

from ..core.errors import InputError
from ..core.section import is_score_file
from ..engine.methods import Method, find_method
from ..engine.recipe import Recipe
from ..protocols.papers import PAPERS, find_protocol
from ..protocols.tables import CellSpec
from .training_settings import Frames
from .workspace import Workspace

BOXES_ONLY = ("scale", "mosaic_share")


def model_of(spec: CellSpec) -> str:
    return spec.get("model", spec["protocol"])


def method_of(spec: CellSpec) -> Method | None:
    """Return the cell's method, or None for a file of scores."""
    return None if is_score_file(model_of(spec)) else find_method(model_of(spec))


def protocol_settings(workspace: Workspace, protocol: str) -> dict[str, Any]:
    """Return what `train` sets for every run under this protocol."""
    return workspace.settings.train.common() | workspace.settings.train.named(protocol)


def method_settings(workspace: Workspace, spec: CellSpec) -> dict[str, Any]:
    """Return what `train.METHOD` sets. A section with a paper's name configures the protocol instead."""
    model = model_of(spec)
    return {} if model in PAPERS or model == spec["protocol"] else workspace.settings.train.named(model)


def has_own_recipe(workspace: Workspace, spec: CellSpec) -> bool:
    method = method_of(spec)
    return bool(method and (method.recipe_under(workspace.profile) or method_settings(workspace, spec)))


def recipe_of(workspace: Workspace, spec: CellSpec, pretrained: bool) -> Recipe:
    """Build a run's recipe: the method's values override the protocol's, and params.yaml's override both.

    `train.PROTOCOL` does not override values that a method other than the protocol's own sets for itself.
    """
    name, model, profile = spec["protocol"], model_of(spec), workspace.profile
    protocol, method = find_protocol(name), method_of(spec)
    own = method.recipe_under(profile) if method else {}
    values = protocol.recipe_under(profile)
    values |= PAPERS[name].adjust_recipe(spec, model, profile) if name in PAPERS else {}
    values |= own
    if pretrained:
        values["whiten"] = False  # it would overwrite the pretrained first layer
    shared = workspace.settings.train.named(name).items()
    given = workspace.settings.train.common()
    given |= {key: value for key, value in shared if key not in own or model == name}
    given |= method_settings(workspace, spec)
    values |= {key: value for key, value in given.items() if key not in Frames.model_fields}
    if method and method.real_only:
        values["balanced"] = False  # there are no fake rows to alternate with
    where = f"The recipe of {model}" + f" under the protocol {name}" * (model != name)
    try:
        recipe = Recipe(**values)
    except ValidationError as error:
        raise InputError(f"{where}: {first_problem(error)}. See `train` in params.yaml.") from None
    for key in () if protocol.finds_boxes else filter(values.get, BOXES_ONLY):
        raise InputError(f"{where}: {key} is for box detectors, and would be ignored.")
    return recipe


def frames_of(workspace: Workspace, spec: CellSpec, split: str) -> Frames:
    """Return how many frames to draw for a split.

    A method may change only its training frames, since all rows must be tested on the same ones.
    """
    name, own = spec["protocol"], own_frames(workspace, spec)
    if "test_frames" in own:
        raise InputError(
            f"params.yaml: set test_frames under train.{name}, not under train.{model_of(spec)}."
        )
    given = {
        key: value for key, value in protocol_settings(workspace, name).items() if key in Frames.model_fields
    }
    try:
        return Frames(
            **find_protocol(name).frames_under(workspace.profile) | given | (own if split == "train" else {})
        )
    except ValidationError as error:
        raise InputError(f"The frames of the protocol {name}: {first_problem(error)}.") from None


def own_frames(workspace: Workspace, spec: CellSpec) -> dict[str, Any]:
    return {
        key: value for key, value in method_settings(workspace, spec).items() if key in Frames.model_fields
    }


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    key, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
    return (
        f"there is no field {key}"
        if problem["type"] == "extra_forbidden"
        else f"{key}: {message}".lstrip(": ")
    )
