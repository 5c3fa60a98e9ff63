"""Score every validation and test frame with each run's chosen weights."""

from pathlib import Path

from fakeline import models
from fakeline.pipeline.core.console import say
from fakeline.pipeline.protocols.tables import is_score_file
from fakeline.pipeline.engine.runs.outside import store_outside_scores
from fakeline.pipeline.engine.runs.scoring import ScoringJob
from fakeline.pipeline.engine.runs.specs import NOT_TRAINED, EvaluationSpec

from .common.devices import run_jobs
from .common.stage import CACHE, Stage, main


def evaluate(stage: Stage, scratch: Path | None = None) -> None:
    """A `scratch` folder stands in for `cache`, to look beside running stages. Nothing is timed then."""
    scorings, root = {}, scratch or CACHE
    for wanted in map(EvaluationSpec.model_validate, stage.plan["runs"]):
        trained, out = (root / name / stage.item / wanted.run.name for name in ("train", "evaluate"))
        if is_score_file(wanted.run.model):
            store_outside_scores(stage.workspace.path(wanted.run.model), wanted, CACHE, out)
        elif not (trained / NOT_TRAINED).exists():
            scorings[out] = ScoringJob.plan(wanted, CACHE, stage.workspace.store, trained, models.create)
    pending = [left for scoring in scorings.values() if (left := scoring.only(timed=False)).tasks]
    say(f"{stage.item}: {len(pending)} of {len(stage.plan['runs'])} runs to score.")
    run_jobs(stage, pending, locks=scratch)
    if not scratch:
        run_jobs(stage, [left for s in scorings.values() if (left := s.only(timed=True)).tasks], alone=True)
    for out, scoring in scorings.items():
        scoring.publish(out)


if __name__ == "__main__":
    main("evaluate", evaluate)
