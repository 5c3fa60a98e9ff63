"""What the user asked to see."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fakeline.pipeline.engine.runs.specs import EvaluationSpec, SampleSpec
from fakeline.pipeline.protocols.papers import DETECTOR_STAGES

from .finding import match_runs
from .stored import DatasetOutputs, StageOutputs


class ChosenVideo(NamedTuple):
    data: DatasetOutputs
    id: str


@dataclass(frozen=True)
class Request:
    stored: StageOutputs
    dataset: str | None = None
    video: ChosenVideo | None = None
    run: str | None = None

    @cached_property
    def planned(self) -> dict[str, EvaluationSpec]:
        """Each planned run's evaluation, by name. A detector's headline run comes before its other runs."""
        plans = filter(None, (self.stored.plan(f"evaluate/{detector}") for detector in DETECTOR_STAGES))
        headline = (self.stored.plan("report") or {"headline": {}})["headline"].values()
        runs = (sorted(plan["runs"], key=lambda each: each["run"]["name"] not in headline) for plan in plans)
        return {each["run"]["name"]: EvaluationSpec.model_validate(each) for own in runs for each in own}

    def runs(self, stage: str) -> dict[str, str]:
        """Map each requested run to its detector. Without a plan, use the runs in the output of `stage`."""
        runs = {name: evaluation.run.stage for name, evaluation in self.planned.items()} or {
            folder.name: folder.parent.name for folder in sorted(self.stored.cache.glob(f"{stage}/*/*/"))
        }
        return {name: runs[name] for name in match_runs(self.run, runs)} if self.run else runs

    def concerns(self, sample: SampleSpec) -> bool:
        return self.dataset is None or self.dataset in sample.rules
