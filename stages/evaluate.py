"""Score every validation and test frame with each run's chosen weights."""

from pathlib import Path

import models
from pipeline.console import say
from pipeline.papers.declaration import is_score_file
from pipeline.runs.outside import store_outside_scores
from pipeline.runs.scoring import Scoring
from pipeline.runs.work import NOT_TRAINED, Evaluation

from .devices import do_all
from .stage import CACHE, Stage, run


def evaluate(stage: Stage, scratch: Path | None = None) -> None:
    """A `scratch` folder stands in for `cache`, to look beside running stages. Nothing is timed then."""
    scorings, root = {}, scratch or CACHE
    for wanted in map(Evaluation.model_validate, stage.plan["runs"]):
        trained, out = (root / name / stage.item / wanted.run.name for name in ("train", "evaluate"))
        if is_score_file(wanted.run.model):
            store_outside_scores(stage.workspace.path(wanted.run.model), wanted, CACHE, out)
        elif not (trained / NOT_TRAINED).exists():
            scorings[out] = Scoring.plan(wanted, CACHE, stage.workspace.store, trained, models.create)
    pending = [left for scoring in scorings.values() if (left := scoring.only(timed=False)).tasks]
    say(f"{stage.item}: {len(pending)} of {len(stage.plan['runs'])} runs to score.")
    do_all(stage, pending, locks=scratch)
    if not scratch:
        do_all(stage, [left for s in scorings.values() if (left := s.only(timed=True)).tasks], alone=True)
    for out, scoring in scorings.items():
        scoring.publish(out)


if __name__ == "__main__":
    run("evaluate", evaluate)
