"""Train the plan's runs. A run that the store already holds, under the same key, is only linked."""

from pathlib import Path

from fakeline.pipeline.core.console import say
from fakeline.pipeline.engine.runs.specs import RunSpec
from fakeline.pipeline.engine.runs.training import TrainingJob
from fakeline.pipeline.plan.networks import Networks

from .common.devices import run_jobs
from .common.stage import CACHE, Stage, main


def jobs(stage: Stage, cache: Path = CACHE) -> list[TrainingJob]:
    """Return a training job for each of the plan's runs. Their samples must be in `cache`."""
    networks = Networks(stage.workspace)
    return [
        TrainingJob.locate(planned, cache, stage.workspace.store, networks.builder(planned))
        for planned in map(RunSpec.model_validate, stage.plan["runs"])
    ]


def run(stage: Stage) -> None:
    trainings = jobs(stage)
    pending = [
        training for training in trainings if not training.skip_reason and not training.entry.finished()
    ]
    say(f"{stage.item}: {len(pending)} of {len(trainings)} runs to train.")
    run_jobs(stage, pending)
    for training in trainings:
        if training.skip_reason:
            say(f"{training.run.name}: not trained, as {training.skip_reason}.")
        training.publish(stage.out)


if __name__ == "__main__":
    main("train", run)
