"""The samples that each protocol trains, validates and tests on."""

import re
from dataclasses import dataclass
from typing import Any

from ..preprocess.degradations.kinds import code_of
from ..core.files import digest
from ..protocols.tables import CellSpec
from ..engine.runs.specs import SampleSpec, TestSpec
from ..sampling.rule import SamplingRule
from .detector_settings import Common, Frames
from ..protocols.profiles import PROFILES, default_frames
from .workspace import Workspace


def slug(text: str) -> str:
    """Users' text as part of a file's name. Texts that differ stay apart."""
    plain = re.sub(r"[^A-Za-z0-9_.]+", "_", text)[-40:].lstrip(".")
    return plain if plain == text else f"{plain}_{digest(text)[:6]}"


def named(*parts: object) -> str:
    return "-".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Sampler:
    workspace: Workspace

    def overrides(self, protocol: str) -> dict[str, Any]:
        """What `train` in params.yaml sets for this protocol."""
        train: Any = self.workspace.settings.train
        common = train.model_dump(exclude_none=True, include=set(Common.model_fields))
        return common | getattr(train, protocol).given()

    def training(self, spec: CellSpec, split: str, seed: int) -> SampleSpec:
        """Of the split train or val: the run's own datasets, quality and method, and nothing wider."""
        protocol, variant, method = (
            spec["protocol"],
            spec.get("train_variant", "hq"),
            spec.get("train_method", ""),
        )
        rules = self._rules(
            protocol, self.workspace.context.training_data(protocol), split, variant, seed, method
        )
        return SampleSpec(name=named(protocol, split, variant, slug(method), f"seed{seed}"), rules=rules)

    def tests(self, spec: CellSpec) -> dict[str, TestSpec]:
        """By name. There are several only where a cell is the mean of several draws."""
        settings, protocol = self.workspace.settings, spec["protocol"]
        datasets, variant = self.tested_datasets(spec), spec.get("variant", "hq")
        data, frames = datasets[0] if len(datasets) == 1 else "pool", spec.get("frames", "protocol")

        def test(name: str, **rule: Any) -> TestSpec:
            complete = SamplingRule.model_validate(
                {"split": "test", "variant": variant, "seed": settings.seed} | rule
            )
            return TestSpec(sample=SampleSpec(name=name, rules={data: complete}))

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
            stored = variant if change is None or change.kind == "x264" else "hq"
            few = test(f"few-{stored}", variant=stored, scenes=True, frames_per_video=count)
            if change and stored != variant:
                few.degradation = (change.kind, change.amount, settings.degrade.seed)
                few.code = code_of(change.kind)
            return {named(data, variant, frames): few}
        rules = self._rules(protocol, datasets, "test", variant, settings.seed)
        sample = SampleSpec(name=named(protocol, "test", variant, "pool" * (data == "pool")), rules=rules)
        return {named(data, variant): TestSpec(sample=sample, boxes=protocol == "yolov9_arc")}

    def tested_datasets(self, spec: CellSpec) -> list[str]:
        return [spec["dataset"]] if "dataset" in spec else self.workspace.context.training_data(spec["protocol"])

    def _rules(
        self, protocol: str, datasets: list[str], split: str, variant: str, seed: int, method: str = ""
    ) -> dict[str, SamplingRule]:
        given = {key: value for key, value in self.overrides(protocol).items() if key in Frames.model_fields}
        frames = Frames(**default_frames(PROFILES[self.workspace.profile], protocol) | given)
        rule: dict[str, Any] = {"split": split, "variant": variant, "seed": seed, "method": method}
        rule |= {"every": frames.every or 1, "frames_per_video": frames.frames_per_video}
        if protocol == "famdnet" and split == "train":
            rule["balance"] = "repeat"
        if protocol == "yolov9_arc":
            rule |= {"scenes": True, "single_face": True, "balance": "trim"}
        if protocol == "spectranet" and split != "test":
            rule["apart_from_test"] = True
        most, count = frames.train_frames if split == "train" else frames.test_frames, len(datasets)
        return {
            dataset: SamplingRule(**rule, most=most and ((most[0] + n) // count, (most[1] + n) // count))
            for n, dataset in enumerate(datasets)
        }
