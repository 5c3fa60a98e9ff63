"""The runs that cells ask for. Cells that ask for the same run get the same one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from ..core.errors import InputError
from ..core.files import file_digest
from ..protocols.tables import CellSpec, is_score_file
from ..engine.runs.specs import EvaluationSpec, RunSpec
from ..engine.recipe import Recipe
from .networks import Networks, switches
from ..protocols.profiles import PROFILES
from .recipes import SNAPSHOTS, recipe
from .samples import Sampler, named, slug
from .workspace import Workspace


def model_of(spec: CellSpec) -> str:
    return spec.get("model", spec["protocol"])


@dataclass
class RunPlanner:
    workspace: Workspace
    networks: Networks
    evaluations: dict[str, EvaluationSpec] = field(default_factory=dict)  # all that was asked for, by run

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.workspace)

    def runs(self, spec: CellSpec) -> list[EvaluationSpec]:
        """One for each seed that the cell averages over."""
        settings = self.workspace.settings
        count = (settings.seeds or PROFILES[self.workspace.profile].seeds) if spec.get("every_seed") else 1
        return [self._run(spec, settings.seed + n) for n in range(count)]

    def _run(self, spec: CellSpec, seed: int) -> EvaluationSpec:
        name = self._name(spec, seed)
        if name not in self.evaluations:
            self.evaluations[name] = EvaluationSpec(run=self._describe(name, spec, seed))
        return self.evaluations[name]

    def _name(self, spec: CellSpec, seed: int) -> str:
        """Such as fmsi-mask_ratio=0.15-lq-Face2Face-seed0."""
        model, protocol = model_of(spec), spec["protocol"]
        if is_score_file(model):
            return named(slug(model), "as", protocol)
        options = self.networks.options(model) | spec.get("options", {})
        return named(
            slug(model),
            f"as-{protocol}" if self._stage(spec) == "extra" else "",
            *(
                f"{key}={options[key]}".lower()
                for key, usual in switches(model).items()
                if options[key] != usual
            ),
            spec.get("train_variant", "hq"),
            slug(spec.get("train_method", "")),
            f"seed{seed}",
        )

    def _stage(self, spec: CellSpec) -> str:
        model, protocol = model_of(spec), spec["protocol"]
        return "extra" if model != protocol and model in self.workspace.settings.compare else protocol

    def _describe(self, name: str, spec: CellSpec, seed: int) -> RunSpec:
        model, protocol, networks = model_of(spec), spec["protocol"], self.networks
        view = networks.models.view(protocol)
        if is_score_file(model):
            network: dict[str, Any] = {"options": {}, "pretrained": self._score_file(model), "code": ""}
        else:
            size = {} if model in networks.models.names() else {"input_size": int(view)}
            network = {
                "options": size | networks.options(model) | spec.get("options", {}),
                "pretrained": networks.name_weights(model),
                "code": networks.code(model),
            }
        return RunSpec(
            name=name,
            stage=self._stage(spec),
            protocol=protocol,
            model=model,
            recipe=self._recipe(spec, bool(network["pretrained"])),
            seed=seed,
            view=view,
            profile=self.workspace.profile,
            synthetic=self.workspace.synthetic,
            train=self.sampler.training(spec, "train", seed),
            val=self.sampler.training(spec, "val", self.workspace.settings.seed),
            **network,
        )

    def _recipe(self, spec: CellSpec, pretrained: bool) -> Recipe:
        protocol = spec["protocol"]
        values = recipe(protocol, self.workspace.profile, model_of(spec)).model_dump()
        if pretrained:
            values["whiten"] = False  # it would overwrite the pretrained first layer
        if model_of(spec) == "fmsi" and spec.get("train_variant") == "lq" and not spec.get("train_method"):
            values["snapshot_shares"] = (
                SNAPSHOTS  # asked for or not, so that choosing a figure retrains nothing
            )
        given = self.sampler.overrides(protocol)
        try:
            return Recipe(**values | {key: given[key] for key in given.keys() & values})
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(f"params.yaml: train.{protocol}: {problem}") from None

    def _score_file(self, written: str) -> str:
        path = self.workspace.path(written)
        if not path.is_file():
            raise InputError(f"params.yaml: compare names {path}, which is not a file.")
        return file_digest(path)
