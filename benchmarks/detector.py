"""One detector's training and scoring, checked against a plain float32 loop and timed beside it."""

import gc
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np
import pandas as pd
import torch
from torch import nn

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.engine.data.loader import Loader, Request
from fakeline.pipeline.engine.data.samples import Samples
from fakeline.pipeline.engine.devices.compiling import compiler_fault
from fakeline.pipeline.engine.devices.graphs import Graph
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.memory import halve_until_it_fits
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.inference.cost import measure_cost
from fakeline.pipeline.engine.inference.predictor import Predictor, finds_boxes
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training.learner import Learner
from fakeline.pipeline.engine.training.trainer import TrainingLoop, train
from fakeline.pipeline.engine.weights import load_weights
from fakeline.pipeline.protocols.papers import find_protocol

from . import plain_loop
from .bench import FAILED, Row, speeds, verdict
from .drawn import repeated

TRAINING_TARGETS = {"famdnet": 8, "fmsi": 6, "yolov9_arc": 2.5, "spectranet": 2.5}
INFERENCE_TARGET = 3
COST_TARGETS = {"yolov9_arc": ("latency_ms", 8), "spectranet": ("seconds", 0.6)}
COSTS = {"latency_ms": "One image with NMS, in ms", "seconds": "3,072 images, in s"}
LARGEST_BATCH = 64  # SpectraNet's 256 images do not fit on any card in float32
MAX_LOSS_GAP = 0.25  # of the plain loop's fall in loss; a path that learns nothing has a gap of 1
MAX_SCORE_GAP = 0.03
CHECK_EPOCHS = 4
PLAIN = "a plain float32 eager loop"
# Half precision draws other dropout masks, and that alone can part two short runs.
NO_DROPOUT = {"famdnet": {"dropout": 0}, "spectranet": {"dropout": 0}}
NO_AUGMENTATION = dict.fromkeys(
    (
        "flip_probability",
        "jpeg_probability",
        "contrast",
        "blur",
        "hue",
        "saturation",
        "value",
        "scale",
        "shift",
        "mosaic_share",
    ),
    0,
)


def timed_recipe(name: str, full: bool, batch_size: int = LARGEST_BATCH) -> Recipe:
    recipe = Recipe(**find_protocol(name).recipe_under("paper" if full else "demo"))
    batch_size = min(recipe.batch_size, batch_size)
    return recipe.model_copy(
        update={
            "batch_size": batch_size,
            "epochs": CHECK_EPOCHS,
            "images_per_epoch": (16 if full else 8) * batch_size * recipe.accumulate,
            "schedule": "constant",
            "warmup_share": 0.5,
            "whiten": False,
            "batch_norm_momentum": None,
        }
    )


def measure_training(
    name: str, build: Callable[..., nn.Module], samples: Samples, hardware: Hardware, full: bool
) -> Iterator[Row]:
    """The plain loop needs the most memory, so it goes first and chooses the batch for both."""
    runtime, val = Runtime(hardware, 0), repeated(samples, 16)
    steady = partial(build, **NO_DROPOUT.get(name, {}))

    def plain(batch_size: int) -> tuple[Recipe, np.ndarray, float]:
        recipe = timed_recipe(name, full, batch_size).model_copy(update=NO_AUGMENTATION)
        runtime.seed(0)
        return recipe, *plain_loop.train(steady(), recipe, samples, runtime, seed=0)

    check, losses, plain_speed = halve_until_it_fits(plain, timed_recipe(name, full).batch_size)
    gc.collect()
    train(
        steady, check, samples, val, samples.folder / "check", seed=0, about={"name": name}, hardware=hardware
    )
    theirs = losses.reshape(CHECK_EPOCHS, -1).mean(1)
    ours = pd.read_csv(samples.folder / "check/curves.csv")["train_loss"].to_numpy()
    gap = np.abs(ours - theirs).max() / max(losses[:3].mean() - theirs.min(), 1e-9)

    recipe = timed_recipe(name, full, check.batch_size)
    images = (2 if full else 1) * len(losses) * recipe.images_per_step
    recipe = recipe.model_copy(update={"epochs": 1, "images_per_epoch": images})
    with runtime.active():
        learner = Learner(build(), recipe, runtime)
        TrainingLoop(learner, samples, val, samples.folder / "timed", 0, {"name": name}).complete()
        resident = resident_speed(learner, samples)
    record = read_json(samples.folder / "timed/run.json")
    speed = record["images_per_second"]
    notes = [f"batch {record['micro_batch']}", record["precision"]]
    unable = runtime.tunes and compiler_fault(str(runtime.device))
    notes += [f"not compiled: {unable}"] if unable else []
    for optimisation, wanted in (("compiled", runtime.tunes and not unable), ("cuda_graph", runtime.graphs)):
        notes += [optimisation if record[optimisation] else f"{optimisation} {FAILED}"] * wanted
    note = f"{', '.join(notes)}; losses {agreement(gap, MAX_LOSS_GAP)}"
    yield speeds(f"Training {name}", speed, PLAIN, plain_speed, TRAINING_TARGETS[name] * full, note)
    yield speeds("", speed, "the same steps without loading", resident, 0.9 * full)


def first_batch(learner: Learner, samples: Samples) -> tuple[torch.Tensor, torch.Tensor]:
    rows = np.resize(np.arange(len(samples)), learner.recipe.images_per_step)
    [images] = Loader(samples, learner.runtime, learner.network).batches([Request(rows)])
    return images, torch.from_numpy(learner.task.targets(samples)[rows])


def resident_speed(learner: Learner, samples: Samples) -> float:
    """Images a second when every step takes one batch that is already on the device."""
    batch = [x.to(learner.runtime.device) for x in first_batch(learner, samples)]
    steps, start = 30 if learner.runtime.cuda else 10, perf_counter()
    for _ in range(steps):
        learner.run(*batch)
    learner.loss_sums.tolist()  # waits for the device
    return steps * len(batch[0]) / (perf_counter() - start)


def measure_inference(
    name: str, build: Callable[..., nn.Module], samples: Samples, hardware: Hardware, full: bool
) -> Iterator[Row]:
    network, plain_network = build(), build()
    for each in (network, plain_network):
        each.load_state_dict(load_weights(samples.folder / "check/weights.safetensors")[0])
    many = repeated(samples, (1024 if finds_boxes(network) else 4096) if full else 256)
    runtime = Runtime(hardware, len(many))
    with runtime.active():
        predictor = Predictor(network, runtime)
        scores, seconds = timed_scores(predictor, many)
        cost = measure_cost(predictor, samples) if name in COST_TARGETS else {}
    expected, plain_speed = plain_loop.infer(plain_network, many, runtime, predictor.batch_size)
    note = f"scores {agreement(np.abs(scores - expected).mean(), MAX_SCORE_GAP)}"
    if runtime.graphs and not isinstance(predictor.forward, Graph):
        note += f"; cuda_graph {FAILED}"
    yield speeds("Its inference", len(many) / seconds, PLAIN, plain_speed, INFERENCE_TARGET * full, note)
    if cost:
        key, target = COST_TARGETS[name]
        met = verdict(f"{target:g}", cost[key] <= target).removeprefix("; ")
        yield Row(COSTS[key], f"{cost[key]:.2f}", result=met * full)


def timed_scores(predictor: Predictor, samples: Samples) -> tuple[np.ndarray, float]:
    """Scores like `plain_loop.infer`'s, and the seconds that they took once warm."""
    predictor.logits(repeated(samples, 1))
    start = perf_counter()
    if finds_boxes(predictor.network):
        best = predictor.detections(samples).groupby("position")["score"].max()
        scores = best.reindex(range(len(samples)), fill_value=0).to_numpy()
    else:
        scores = predictor.probabilities(samples)
    return scores, perf_counter() - start


def agreement(gap: float, limit: float) -> str:
    return f"{'agree' if gap <= limit else f'disagree, {FAILED}'} (gap {gap:.3f}, limit {limit})"
