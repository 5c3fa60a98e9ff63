"""The parts of the GPU path that a smooth run never takes, tried on FAMDnet's miniature."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from fakeline import models
from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.engine.data.samples import Samples
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.training.learner import Learner
from fakeline.pipeline.engine.training.trainer import TrainingLoop, train

from .bench import FAILED, Row
from .detector import timed_recipe
from .drawn import repeated

RECIPE = timed_recipe("famdnet", full=False).model_copy(update={"epochs": 2, "images_per_epoch": 64})
MAX_GAP = 0.05  # between two runs' mean losses
FITTING = 4  # images
build = partial(models.create, "famdnet", False, **models.miniature("famdnet") | {"dropout": 0})


def check_safeguards(samples: Samples, hardware: Hardware) -> Iterator[Row]:
    hardware, val = hardware.model_copy(update={"tune": False}), repeated(samples, 16)

    def run(label: str, network: Callable[[], nn.Module] = build, **changes: Any) -> tuple[pd.Series, Any]:
        """Each epoch's loss, and the run's record."""
        folder, changed = samples.folder / label, hardware.model_copy(update=changes)
        train(network, RECIPE, samples, val, folder, seed=0, about={"name": label}, hardware=changed)
        return pd.read_csv(folder / "curves.csv")["train_loss"], read_json(folder / "run.json")

    expected, _ = run("float32", precision="float32", cuda_graphs=False)
    _interrupt(samples, val, hardware)
    for title, (losses, record) in {
        "Continuing from a checkpoint": run("interrupted"),
        "float16 with loss scaling": run("float16", precision="float16"),
        "Deterministic kernels": run("deterministic", deterministic=True),
    }.items():
        gap, dropped = (losses - expected).abs().max(), record["cuda_graph"] != Runtime(hardware, 0).graphs
        found = f"loss within {gap:.3f}" + ", without its graph" * dropped
        yield Row(title, found, "float32, eager", note=_outcome(gap <= MAX_GAP and not dropped))
    size = run("cramped", _cramped)[1]["micro_batch"]
    yield Row("Running out of memory", f"split into {size} images", note=_outcome(size == FITTING))


def _outcome(holds: bool) -> str:
    return "passed" if holds else FAILED


def _interrupt(samples: Samples, val: Samples, hardware: Hardware) -> None:
    """Leave a checkpoint from the middle of the second epoch."""

    class Interrupted(Learner):
        def step(self, *batch: Tensor, number: int, **schedule: Any) -> None:
            if number == 6:
                raise InterruptedError
            super().step(*batch, number=number, **schedule)

    runtime = Runtime(hardware.model_copy(update={"checkpoint_seconds": 0}), 0)
    with runtime.active(), suppress(InterruptedError):
        runtime.seed(0)
        learner = Interrupted(build(), RECIPE, runtime)
        TrainingLoop(
            learner, samples, val, samples.folder / "interrupted", 0, {"name": "interrupted"}
        ).complete()


def _cramped() -> nn.Module:
    def overreach(_: nn.Module, inputs: tuple[Tensor]) -> None:
        torch.empty(2**50 if len(inputs[0]) > FITTING else 0, dtype=torch.uint8, device=inputs[0].device)

    network = build()
    network.register_forward_pre_hook(overreach)
    return network
