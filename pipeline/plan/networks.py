"""Each network's options: the profile's, then params.yaml's, then a table row's."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from fakeline import models

from ..core.errors import InputError
from ..core.files import digest
from ..core.memo import Memo
from ..core.plugins import plugin_entry
from ..core.section import is_score_file
from ..datasets.hashing import hash_files
from ..datasets.walk import find_files
from ..engine.methods import code_entry, create_network, find_method
from ..engine.runs.specs import RunSpec
from ..protocols.papers import BOX_DETECTORS, EXTRA, PAPERS
from ..protocols.profiles import PROFILES
from ..shards.columns import SCENE
from ..store.steps import network_keys, step_key
from .workspace import Workspace


@dataclass(frozen=True)
class Networks:
    workspace: Workspace

    def published(self, model: str) -> dict[str, Any]:
        """Return the network's options under this profile, without params.yaml's changes."""
        method, miniature = find_method(model), PROFILES[self.workspace.profile].miniature
        pretrained = method.takes_pretrained and not (miniature or method.finds_boxes)
        return dict(method.miniature if miniature else {}) | switches(model) | {"pretrained": pretrained}

    def changes(self, model: str) -> dict[str, Any]:
        """The options that params.yaml changes."""
        settings, published = self.workspace.settings, self.published(model)
        if model in PAPERS:
            given = getattr(settings, PAPERS[model].section).given()
        else:
            given = self._inherited(model) | settings.baselines.get(model, {})
        return {key: value for key, value in given.items() if published.get(key) != value}

    def options(self, model: str) -> dict[str, Any]:
        options = self.published(model) | self.changes(model)
        return {key: value for key, value in options.items() if key != "pretrained"}

    def pretrained(self, model: str) -> bool | Path:
        written = (self.published(model) | self.changes(model))["pretrained"]
        return self.workspace.path(written) if isinstance(written, str) else bool(written)

    def builder(self, run: RunSpec) -> Callable[[], Any]:
        """Return a picklable function that builds the run's network, with any pretrained weights."""
        folder = self.pretrained(run.model) if isinstance(run.pretrained, str) else None
        return partial(_build, run, folder, self.workspace.store)

    def name_weights(self, model: str) -> bool | str:
        """Return the `pretrained` flag, or a content hash if the setting names a folder of weights."""
        folder = self.pretrained(model)
        if not isinstance(folder, Path):
            return folder
        return _hash_weights(model, folder, self.workspace.store)

    def code(self, model: str) -> str:
        """Identify the code that trains a model, such as "train 1, fmsi 2, builder fmsi.network:FMSI"."""
        keys = {"train": step_key("train")} | network_keys(code_entry(model))
        keys["builder"] = plugin_entry(model) or models.builder(model)
        return ", ".join(f"{name} {key}" for name, key in keys.items())

    def check(self, runs: Collection[RunSpec]) -> None:
        """Build each network that the user has written, named or changed, so that mistakes stop `plan`.

        That takes seconds, so the networks that have passed are remembered.
        """
        settings, passed = self.workspace.settings, Memo(self.workspace.store / "networks.jsonl")
        named = dict.fromkeys([*PAPERS, *settings.baselines, *filterfalse(is_score_file, settings.compare)])
        networks = [(model, self.options(model), "") for model in named if not self._is_tested(model)]
        networks += [(run.model, run.options, run.view) for run in runs if run.code and self._is_new(run)]
        for model, options, view in networks:
            crops = view if plugin_entry(model) and view != SCENE else ""  # to try a user's classifier on
            if (key := digest(model, options, self.code(model), crops)) not in passed:
                self._try_building(model, options, crops)
                passed[key] = True

    def _try_building(self, model: str, options: dict[str, Any], crops: str) -> None:
        try:
            network = create_network(model, **options)
            if crops:
                from ..engine.training.trial import try_classifier

                try_classifier(network, find_method(model), crops)
        except (ValueError, TypeError) as error:
            if self.changes(model):
                raise InputError(f"params.yaml, under {section_of(model)}: {error}") from None
            raise InputError(f"{plugin_entry(model) or 'params.yaml, under compare'}: {error}") from None

    def _is_new(self, run: RunSpec) -> bool:
        """Return whether the run's network is a plug-in, or differs from those in the papers' tables."""
        usual = self.options(run.model) | switches(run.model)
        changed = {key for key, value in run.options.items() if usual.get(key) != value}
        return (
            run.stage == EXTRA or bool(plugin_entry(run.model)) or not changed <= switches(run.model).keys()
        )

    def _is_tested(self, model: str) -> bool:
        """Return whether this is a paper's own detector, changed only in options that its tables vary."""
        plain = self.changes(model).keys() <= {"pretrained", *switches(model)}
        return model in PAPERS and plain and not plugin_entry(model)

    def _inherited(self, model: str) -> dict[str, Any]:
        """Return the options that a baseline inherits from the box detector paper's settings.

        All box detectors share `input_size`, and the paper may name more for each of its baselines.
        """
        paper = PAPERS[BOX_DETECTORS]
        shared = {"input_size", *paper.baselines.get(model, ())} if find_method(model).finds_boxes else set()
        given = getattr(self.workspace.settings, paper.section).given()
        return {key: value for key, value in given.items() if key in shared}


def _hash_weights(model: str, folder: Path, store: Path) -> str:
    files = sorted(folder / name for name in find_files(folder, [".safetensors"])) if folder.is_dir() else []
    if not files:
        raise InputError(f"params.yaml: {section_of(model)}.pretrained is {folder}, which holds no weights.")
    return digest(hash_files(files, store / "hashes-backbones.jsonl"))


def _build(run: RunSpec, folder: Any, store: Path) -> Any:
    try:
        network = create_network(run.model, folder or run.pretrained, **run.options)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{error} See the section `{section_of(run.model)}` of params.yaml.") from error
    if folder and _hash_weights(run.model, folder, store) != run.pretrained:
        raise InputError(f"The weights in {folder} changed after `plan` hashed them. Run `dvc repro` again.")
    return network


def switches(model: str) -> dict[str, Any]:
    """Return the options that the paper's tables vary, at their published values."""
    return PAPERS[model].options().given() if model in PAPERS else {}


def section_of(model: str) -> str:
    return PAPERS[model].section if model in PAPERS else f"baselines.{model}"
