"""The runs that cells ask for. Cells that ask for the same run get the same one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from ..errors import InputError
from ..files import file_digest
from ..papers.declaration import Ask, is_score_file
from ..runs.work import Evaluation, Run
from ..training.recipe import Recipe
from .networks import Networks, switches
from .profiles import PROFILES
from .recipes import SNAPSHOTS, recipe
from .samples import Sampler, named, slug
from .workspace import Workspace


def model_of(ask: Ask) -> str:
    return ask.get("model", ask["protocol"])


@dataclass
class RunPlanner:
    workspace: Workspace
    networks: Networks
    evaluations: dict[str, Evaluation] = field(default_factory=dict)  # all that was asked for, by run

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.workspace)

    def runs(self, ask: Ask) -> list[Evaluation]:
        """One for each seed that the cell averages over."""
        settings = self.workspace.settings
        count = (settings.seeds or PROFILES[self.workspace.profile].seeds) if ask.get("every_seed") else 1
        return [self._run(ask, settings.seed + n) for n in range(count)]

    def _run(self, ask: Ask, seed: int) -> Evaluation:
        name = self._name(ask, seed)
        if name not in self.evaluations:
            self.evaluations[name] = Evaluation(run=self._describe(name, ask, seed))
        return self.evaluations[name]

    def _name(self, ask: Ask, seed: int) -> str:
        """Such as fmsi-mask_ratio=0.15-lq-Face2Face-seed0."""
        model, protocol = model_of(ask), ask["protocol"]
        if is_score_file(model):
            return named(slug(model), "as", protocol)
        options = self.networks.options(model) | ask.get("options", {})
        return named(
            slug(model),
            f"as-{protocol}" if self._stage(ask) == "extra" else "",
            *(
                f"{key}={options[key]}".lower()
                for key, usual in switches(model).items()
                if options[key] != usual
            ),
            ask.get("train_variant", "hq"),
            slug(ask.get("train_method", "")),
            f"seed{seed}",
        )

    def _stage(self, ask: Ask) -> str:
        model, protocol = model_of(ask), ask["protocol"]
        return "extra" if model != protocol and model in self.workspace.settings.compare else protocol

    def _describe(self, name: str, ask: Ask, seed: int) -> Run:
        model, protocol, networks = model_of(ask), ask["protocol"], self.networks
        view = networks.models.view(protocol)
        if is_score_file(model):
            network: dict[str, Any] = {"options": {}, "pretrained": self._score_file(model), "code": ""}
        else:
            size = {} if model in networks.models.names() else {"input_size": int(view)}
            network = {
                "options": size | networks.options(model) | ask.get("options", {}),
                "pretrained": networks.name_weights(model),
                "code": networks.code(model),
            }
        return Run(
            name=name,
            stage=self._stage(ask),
            protocol=protocol,
            model=model,
            recipe=self._recipe(ask, bool(network["pretrained"])),
            seed=seed,
            view=view,
            profile=self.workspace.profile,
            synthetic=self.workspace.synthetic,
            train=self.sampler.training(ask, "train", seed),
            val=self.sampler.training(ask, "val", self.workspace.settings.seed),
            **network,
        )

    def _recipe(self, ask: Ask, pretrained: bool) -> Recipe:
        protocol = ask["protocol"]
        values = recipe(protocol, self.workspace.profile, model_of(ask)).model_dump()
        if pretrained:
            values["whiten"] = False  # it would overwrite the pretrained first layer
        if model_of(ask) == "fmsi" and ask.get("train_variant") == "lq" and not ask.get("train_method"):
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
