"""The samples that each protocol trains, validates and tests on."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from ..core.errors import InputError
from ..core.files import digest
from ..engine.runs.specs import SampleSpec, TestSpec
from ..preprocess.degradations.kinds import VIDEO_CODEC, code_of
from ..protocols.papers import find_protocol
from ..protocols.profiles import PROFILES
from ..protocols.tables import CellSpec
from ..sampling.rule import SamplingRule
from .recipes import first_problem, frames_of, method_of, model_of, own_frames
from .workspace import Workspace


def slug(text: str) -> str:
    """Make text safe for a file name. A hash is appended if it changes, so different texts stay distinct."""
    plain = re.sub(r"[^A-Za-z0-9_.]+", "_", text)[-40:].lstrip(".")
    return plain if plain == text else f"{plain}_{digest(text)[:6]}"


def named(*parts: object) -> str:
    return "-".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Sampler:
    workspace: Workspace

    def training(self, spec: CellSpec, split: str, seed: int) -> SampleSpec:
        """Describe the train or val sample. Both have only the run's own datasets, quality and method."""
        protocol, variant, method = spec["protocol"], spec.get("train_variant", "hq"), method_of(spec)
        forgery = spec.get("train_method", "")
        rule: dict[str, Any] = {"split": split, "variant": variant, "seed": seed, "method": forgery}
        if real_only := split == "train" and method and method.real_only:
            rule |= {"real_only": True, "balance": "no"}
        own = real_only or (split == "train" and own_frames(self.workspace, spec))
        name = named(
            protocol, split, variant, slug(forgery), own and f"for-{slug(model_of(spec))}", f"seed{seed}"
        )
        return SampleSpec(name=name, rules=self._rules(spec, self.workspace.training_data(protocol), rule))

    def tests(self, spec: CellSpec) -> dict[str, TestSpec]:
        """Return the cell's test sets by name. There are several only if it averages over draws."""
        settings, protocol = self.workspace.settings, spec["protocol"]
        datasets, variant = self.tested_datasets(spec), spec.get("variant", "hq")
        data, frames = datasets[0] if len(datasets) == 1 else "pool", spec.get("frames", "protocol")

        def test(name: str, **rule: Any) -> TestSpec:
            complete = SamplingRule.model_validate(
                {"split": "test", "variant": variant, "seed": settings.seed} | rule
            )
            return TestSpec(sample=SampleSpec(name=name, rules=dict.fromkeys(datasets, complete)))

        if frames == "draws":
            most = (settings.evaluate.draw_frames,) * 2
            return {
                named(data, variant, f"draw{n + 1}"): test(
                    f"draw{n + 1}-{variant}", seed=settings.seed + n, most=most, balance="trim"
                )
                for n in range(settings.evaluate.draws)
            }
        if frames == "shared":
            return {named(data, variant, frames): test(f"shared-{variant}", scenes=True)}
        if frames == "few":
            count = settings.evaluate.robustness_frames or PROFILES[self.workspace.profile].robustness_frames
            change = settings.variants.get(variant)
            stored = variant if change is None or change.kind == VIDEO_CODEC else "hq"
            few = test(f"few-{stored}", variant=stored, scenes=True, frames_per_video=count)
            if change and stored != variant:
                few.degradation = (change.kind, change.amount, settings.degrade.seed)
                few.code = code_of(change.kind)
            return {named(data, variant, frames): few}
        rules = self._rules(spec, datasets, {"split": "test", "variant": variant, "seed": settings.seed})
        sample = SampleSpec(name=named(protocol, "test", variant, "pool" * (data == "pool")), rules=rules)
        boxes, main = find_protocol(protocol).finds_boxes, datasets == self.workspace.training_data(protocol)
        return {named(data, variant): TestSpec(sample=sample, boxes=boxes, main=main)}

    def tested_datasets(self, spec: CellSpec) -> list[str]:
        if "dataset" in spec:
            return [self.workspace.settings.listed_as(spec["dataset"])]
        return self.workspace.training_data(spec["protocol"])

    def _rules(self, spec: CellSpec, datasets: list[str], rule: dict[str, Any]) -> dict[str, SamplingRule]:
        """Return each dataset's sampling rule. Pooled datasets share the protocol's limits equally."""
        protocol, split = find_protocol(spec["protocol"]), rule["split"]
        frames, count = frames_of(self.workspace, spec, split), len(datasets)
        usual = {"every": frames.every or 1, "frames_per_video": frames.frames_per_video}
        rule = usual | {"scenes": protocol.finds_boxes, **protocol.sampling.get(split, {})} | rule
        most = frames.train_frames if split == "train" else frames.test_frames
        try:
            return {
                dataset: SamplingRule.model_validate(
                    {"most": most and ((most[0] + n) // count, (most[1] + n) // count)} | rule
                )
                for n, dataset in enumerate(datasets)
            }
        except ValidationError as error:
            raise InputError(
                f"The sampling of the protocol {spec['protocol']}: {first_problem(error)}."
            ) from None
