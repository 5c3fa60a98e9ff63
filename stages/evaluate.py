"""Score every validation and test frame with each run's chosen weights."""

from collections.abc import Mapping
from pathlib import Path

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.section import is_score_file
from fakeline.pipeline.engine.runs.outside import store_outside_scores
from fakeline.pipeline.engine.runs.scoring import ScoringJob
from fakeline.pipeline.engine.runs.specs import NOT_TRAINED, EvaluationSpec

from .common.devices import run_jobs
from .common.stage import CACHE, Stage, main


def jobs(stage: Stage, weights: Mapping[str, Path], cache: Path = CACHE) -> dict[str, ScoringJob]:
    """Return the scoring job of each trained run, by the run's name.

    `weights` maps each trained run to its folder. The samples must be in `cache`.
    """
    return {
        evaluation.run.name: ScoringJob.plan(
            evaluation, cache, stage.workspace.store, weights[evaluation.run.name]
        )
        for evaluation in map(EvaluationSpec.model_validate, stage.plan["runs"])
        if evaluation.run.name in weights
    }


def run(stage: Stage, scratch: Path | None = None) -> None:
    """Score the trained runs, and link the results into the stage's output.

    With `scratch`, the runs and the output are in that folder instead of `cache` and no network is timed, so
    that `fakeline tables` can call this while DVC runs.
    """
    trained, out = ((scratch or CACHE) / name / stage.item for name in ("train", "evaluate"))
    weights = {}
    for evaluation in map(EvaluationSpec.model_validate, stage.plan["runs"]):
        name, model = evaluation.run.name, evaluation.run.model
        if is_score_file(model):
            store_outside_scores(stage.workspace.path(model), evaluation, CACHE, out / name)
        elif not (trained / name / NOT_TRAINED).exists():
            weights[name] = trained / name
    scorings = jobs(stage, weights)
    pending = [left for scoring in scorings.values() if (left := scoring.only(timed=False)).tasks]
    say(f"{stage.item}: {len(pending)} of {len(stage.plan['runs'])} runs to score.")
    run_jobs(stage, pending, locks=scratch)
    if not scratch:
        run_jobs(stage, [left for s in scorings.values() if (left := s.only(timed=True)).tasks], alone=True)
    for name, scoring in scorings.items():
        scoring.publish(out / name)


if __name__ == "__main__":
    main("evaluate", run)
