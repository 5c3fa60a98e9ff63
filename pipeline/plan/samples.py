"""The samples that each protocol trains, validates and tests on."""

import re
from dataclasses import dataclass
from typing import Any

from ..degradation.kinds import code_of
from ..files import digest
from ..papers.declaration import Ask
from ..runs.work import Sample, Test
from ..sampling.rule import Rule
from .detector_settings import Common, Frames
from .profiles import PROFILES, default_frames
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

    def training(self, ask: Ask, split: str, seed: int) -> Sample:
        """Of the split train or val: the run's own datasets, quality and method, and nothing wider."""
        protocol, variant, method = (
            ask["protocol"],
            ask.get("train_variant", "hq"),
            ask.get("train_method", ""),
        )
        rules = self._rules(
            protocol, self.workspace.scope.training_data(protocol), split, variant, seed, method
        )
        return Sample(name=named(protocol, split, variant, slug(method), f"seed{seed}"), rules=rules)

    def tests(self, ask: Ask) -> dict[str, Test]:
        """By name. There are several only where a cell is the mean of several draws."""
        settings, protocol = self.workspace.settings, ask["protocol"]
        datasets, variant = self.tested_datasets(ask), ask.get("variant", "hq")
        data, frames = datasets[0] if len(datasets) == 1 else "pool", ask.get("frames", "protocol")

        def test(name: str, **rule: Any) -> Test:
            complete = Rule.model_validate(
                {"split": "test", "variant": variant, "seed": settings.seed} | rule
            )
            return Test(sample=Sample(name=name, rules={data: complete}))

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
        sample = Sample(name=named(protocol, "test", variant, "pool" * (data == "pool")), rules=rules)
        return {named(data, variant): Test(sample=sample, boxes=protocol == "yolov9_arc")}

    def tested_datasets(self, ask: Ask) -> list[str]:
        return [ask["dataset"]] if "dataset" in ask else self.workspace.scope.training_data(ask["protocol"])

    def _rules(
        self, protocol: str, datasets: list[str], split: str, variant: str, seed: int, method: str = ""
    ) -> dict[str, Rule]:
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
            dataset: Rule(**rule, most=most and ((most[0] + n) // count, (most[1] + n) // count))
            for n, dataset in enumerate(datasets)
        }
