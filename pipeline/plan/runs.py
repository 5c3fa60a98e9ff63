"""Planning the runs that table cells need. Cells that need the same run share it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..core.errors import InputError
from ..core.files import file_digest
from ..core.section import is_score_file
from ..engine.methods import is_timm
from ..engine.runs.specs import EvaluationSpec, RunSpec
from ..protocols.papers import EXTRA, PAPERS, find_protocol
from ..protocols.profiles import PROFILES
from ..protocols.tables import CellSpec
from .networks import Networks, switches
from .recipes import has_own_recipe, method_of, model_of, recipe_of
from .samples import Sampler, named, slug
from .workspace import Workspace


@dataclass
class RunPlanner:
    workspace: Workspace
    networks: Networks
    # Everything requested so far, by run name.
    evaluations: dict[str, EvaluationSpec] = field(default_factory=dict)

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.workspace)

    def runs(self, spec: CellSpec) -> list[EvaluationSpec]:
        """Return one evaluation for each seed that the cell averages over."""
        settings = self.workspace.settings
        count = (settings.seeds or PROFILES[self.workspace.profile].seeds) if spec.get("every_seed") else 1
        return [self._run(spec, settings.seed + n) for n in range(count)]

    def _run(self, spec: CellSpec, seed: int) -> EvaluationSpec:
        name = self._name(spec, seed)
        if name not in self.evaluations:
            self.evaluations[name] = EvaluationSpec(run=self._describe(name, spec, seed))
        return self.evaluations[name]

    def _name(self, spec: CellSpec, seed: int) -> str:
        """Build a run's name, such as fmsi-mask_ratio=0.15-lq-Face2Face-seed0."""
        model, protocol = model_of(spec), spec["protocol"]
        if is_score_file(model):
            return named(slug(model), "as", protocol)
        usual, options = self.networks.options(model), self.networks.options(model) | spec.get("options", {})
        # A name has the options that the paper's tables vary, and any others that its row changes.
        changed = [key for key, published in switches(model).items() if options[key] != published]
        changed += [key for key in options if key not in switches(model) and options[key] != usual.get(key)]
        return named(
            slug(model),
            f"as-{protocol}" if self._stage(spec) == EXTRA else "",
            *(f"{key}={slug(str(options[key]).lower())}" for key in changed),
            spec.get("train_variant", "hq"),
            slug(spec.get("train_method", "")),
            f"seed{seed}",
        )

    def _stage(self, spec: CellSpec) -> str:
        model, protocol = model_of(spec), spec["protocol"]
        paper, compared = PAPERS.get(protocol), model in self.workspace.settings.compare
        return (
            protocol
            if paper and (model == protocol or (model in paper.baselines and not compared))
            else EXTRA
        )

    def _describe(self, name: str, spec: CellSpec, seed: int) -> RunSpec:
        model, protocol, networks, method = model_of(spec), spec["protocol"], self.networks, method_of(spec)
        declared = find_protocol(protocol)
        if method and method.finds_boxes != declared.finds_boxes:
            kind = "box detectors" if declared.finds_boxes else "classifiers"
            raise InputError(f"{model} cannot be trained under the protocol {protocol}, which is for {kind}.")
        view = (method and method.view) or declared.view
        if is_score_file(model):
            network: dict[str, Any] = {"options": {}, "pretrained": self._score_file(model), "code": ""}
        else:
            size = {"input_size": int(view)} if is_timm(model) else {}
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
            recipe=recipe_of(self.workspace, spec, bool(network["pretrained"])),
            own_recipe=has_own_recipe(self.workspace, spec),
            seed=seed,
            view=view,
            profile=self.workspace.profile,
            synthetic=self.workspace.synthetic,
            train=self.sampler.training(spec, "train", seed),
            val=self.sampler.training(spec, "val", self.workspace.settings.seed),
            **network,
        )

    def _score_file(self, written: str) -> str:
        path = self.workspace.path(written)
        if not path.is_file():
            raise InputError(f"params.yaml: compare names {path}, which is not a file.")
        return file_digest(path)
