"""Each network's options: the profile's, then params.yaml's, then a table row's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from ..datasets.hashing import hash_files
from ..datasets.walk import find_files
from ..core.errors import InputError
from ..core.files import digest
from ..core.memo import Memo
from ..engine.runs.specs import RunSpec
from ..store.steps import network_keys, step_key
from ..protocols.profiles import PROFILES
from ..core.section import suggest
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
    def code_entry(self, name: str) -> str: ...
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

    def builder(self, run: RunSpec) -> Callable[[], Any]:
        """Builds the untrained network, with the pretrained weights that its key names. It pickles."""
        folder = self.pretrained(run.model) if isinstance(run.pretrained, str) else None
        return partial(_build, self.models.create, run, folder, self.workspace.store)

    def name_weights(self, model: str) -> bool | str:
        """Weights in a folder are named by their content."""
        folder = self.pretrained(model)
        if not isinstance(folder, Path):
            return folder
        return _hash_weights(model, folder, self.workspace.store)

    def code(self, model: str) -> str:
        """Names the code that trains it, such as "train 1, fmsi 2, builder fmsi.network:FMSI"."""
        keys = {"train": step_key("train")} | network_keys(self.models.code_entry(model))
        return ", ".join(
            f"{name} {key}" for name, key in (keys | {"builder": self.models.builder(model)}).items()
        )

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


def _hash_weights(model: str, folder: Path, store: Path) -> str:
    files = sorted(folder / name for name in find_files(folder, [".safetensors"])) if folder.is_dir() else []
    if not files:
        raise InputError(f"params.yaml: {section_of(model)}.pretrained is {folder}, which holds no weights.")
    return digest(hash_files(files, store / "hashes-backbones.jsonl"))


def _build(create: Callable[..., Any], run: RunSpec, folder: Any, store: Path) -> Any:
    try:
        network = create(run.model, folder or run.pretrained, **run.options)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{error} See the section `{section_of(run.model)}` of params.yaml.") from error
    if folder and _hash_weights(run.model, folder, store) != run.pretrained:
        raise InputError(f"The weights in {folder} changed after `plan` hashed them. Run `dvc repro` again.")
    return network


def switches(model: str) -> dict[str, Any]:
    """The options that tables vary, at their published values."""
    return getattr(DEFAULTS, SECTIONS[model]).given() if model in SECTIONS else {}


def section_of(model: str) -> str:
    return SECTIONS.get(model, f"baselines.{model}")
