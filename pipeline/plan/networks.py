"""Each network's options: the profile's, then params.yaml's, then a table row's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from ..code import code_digest
from ..datasets.hashing import hash_files
from ..errors import InputError
from ..files import digest
from ..memo import Memo
from .profiles import PROFILES
from .section import suggest
from .settings import Settings
from .workspace import Workspace

DEFAULTS = Settings()
SECTIONS = {"famdnet": "model", "fmsi": "fmsi", "yolov9_arc": "yolov9_arc", "spectranet": "spectranet"}
YOLOV9_STEPS = (
    "yolov9",
    "yolov9_akconv",
)  # of the ablation, which must differ from ARC in its additions alone


class Registry(Protocol):
    """The package `models`, which the caller passes in."""

    def names(self) -> list[str]: ...
    def builder(self, name: str) -> str: ...
    def code_folders(self, name: str) -> list[str]: ...
    def miniature(self, name: str) -> dict[str, Any]: ...
    def view(self, name: str) -> str: ...
    def create(self, name: str, pretrained: Any = False, **options: Any) -> Any: ...


@dataclass(frozen=True)
class Networks:
    workspace: Workspace
    models: Registry

    def finds_boxes(self, model: str) -> bool:
        return self.models.view(model) == "scene"

    def published(self, model: str) -> dict[str, Any]:
        """The options under this profile, before params.yaml has its say."""
        miniature = self.models.miniature(model) if self._miniature else {}
        return miniature | switches(model) | {"pretrained": not (self._miniature or self.finds_boxes(model))}

    def changes(self, model: str) -> dict[str, Any]:
        """The options that params.yaml sets otherwise."""
        settings, published = self.workspace.settings, self.published(model)
        if model in SECTIONS:
            given = getattr(settings, SECTIONS[model]).given()
        else:
            shared = {"input_size", "width", "auxiliary"} if model in YOLOV9_STEPS else {"input_size"}
            inherited = settings.yolov9_arc.given().items() if self.finds_boxes(model) else {}
            given = {key: value for key, value in inherited if key in shared} | settings.baselines.get(
                model, {}
            )
        return {key: value for key, value in given.items() if published.get(key) != value}

    def options(self, model: str) -> dict[str, Any]:
        options = self.published(model) | self.changes(model)
        return {key: value for key, value in options.items() if key != "pretrained"}

    def pretrained(self, model: str) -> bool | Path:
        written = (self.published(model) | self.changes(model))["pretrained"]
        return self.workspace.path(written) if isinstance(written, str) else bool(written)

    def builder(self, model: str, options: dict[str, Any]) -> Callable[[], Any]:
        """Builds the untrained network, with the pretrained weights that params.yaml asks for. It pickles."""
        return partial(_build, self.models.create, model, self.pretrained(model), options)

    def name_weights(self, model: str) -> bool | str:
        """Weights in a folder are named by their content."""
        folder = self.pretrained(model)
        if not isinstance(folder, Path):
            return folder
        files = sorted(folder.rglob("*.safetensors"))
        if not files:
            raise InputError(
                f"params.yaml: {section_of(model)}.pretrained is {folder}, which holds no weights."
            )
        return digest(hash_files(files, self.workspace.store / "hashes-backbones.jsonl"))

    def code(self, model: str, *others: str) -> str:
        """A hash of the network's code and of these other files. Of the registry, its builder counts."""
        return digest(self.models.builder(model), code_digest(*others, *self.models.code_folders(model)))

    def check(self) -> None:
        """Build each network that the user has named or changed, so that a mistake stops the first stage.

        That takes seconds, so what has passed is remembered.
        """
        settings, passed = self.workspace.settings, Memo(self.workspace.store / "networks.jsonl")
        known = [name for name in (*self.models.names(), *self.workspace.compared) if name not in SECTIONS]
        for model in settings.baselines.keys() - known:
            raise InputError(f"params.yaml: baselines.{model} is no baseline. {suggest(model, known)}")
        for model in dict.fromkeys([*SECTIONS, *settings.baselines, *self.workspace.compared]):
            if model in SECTIONS and self.changes(model).keys() <= {"pretrained", *switches(model)}:
                continue
            key = digest(model, self.options(model), self.code(model))
            if key not in passed:
                try:
                    self.models.create(model, **self.options(model))
                except (ValueError, TypeError) as error:
                    where = section_of(model) if self.changes(model) else "compare"
                    raise InputError(f"params.yaml, under {where}: {error}") from None
                passed[key] = True

    @property
    def _miniature(self) -> bool:
        return PROFILES[self.workspace.profile].miniature


def _build(create: Callable[..., Any], model: str, pretrained: bool | Path, options: dict[str, Any]) -> Any:
    try:
        return create(model, pretrained, **options)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{error} See the section `{section_of(model)}` of params.yaml.") from error


def switches(model: str) -> dict[str, Any]:
    """The options that tables vary, at their published values."""
    return getattr(DEFAULTS, SECTIONS[model]).given() if model in SECTIONS else {}


def section_of(model: str) -> str:
    return SECTIONS.get(model, f"baselines.{model}")
