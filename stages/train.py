"""Train the plan's runs. A run that the store already holds, under the same key, is only linked."""

import models
from pipeline.console import say
from pipeline.plan.networks import Networks
from pipeline.runs.training import Training
from pipeline.runs.work import Run

from .devices import do_all
from .stage import CACHE, Stage, run


def train(stage: Stage) -> None:
    trainings = locate(stage)
    pending = [training for training in trainings if not training.obstacle and not training.entry.finished()]
    say(f"{stage.item}: {len(pending)} of {len(trainings)} runs to train.")
    do_all(stage, pending)
    for training in trainings:
        if training.obstacle:
            say(f"{training.run.name}: not trained, as {training.obstacle}.")
        training.publish(stage.out)


def locate(stage: Stage) -> list[Training]:
    networks = Networks(stage.workspace, models)
    return [
        Training.locate(planned, CACHE, stage.workspace.store, networks.builder(planned))
        for planned in map(Run.model_validate, stage.plan["runs"])
    ]


if __name__ == "__main__":
    run("train", train)
