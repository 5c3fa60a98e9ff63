"""Check and time the trainer and inference beside a plain float32 loop: `python -m benchmarks.training`.

With CUDA it runs the full-size networks, compiled as in a long run. Elsewhere it runs the miniatures.
The images are drawn and the weights start random. It exits with 1 if the two paths disagree.
"""

import argparse
import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import cv2
import numpy as np
import pandas as pd
import torch
from torch import nn

import models
from pipeline.evaluation.predict import Predictor, finds_boxes
from pipeline.files import read_json
from pipeline.plan import recipes
from pipeline.shards.columns import SCENE_SIZE
from pipeline.shards.part import encode_image, write_part
from pipeline.training.hardware import Hardware
from pipeline.training.learner import Learner
from pipeline.training.loader import Loader
from pipeline.training.recipe import Recipe
from pipeline.training.runtime import LONG_RUN, Runtime
from pipeline.training.samples import SCENE_BOX, Samples
from pipeline.training.trainer import train
from pipeline.training.weights import load_weights

from . import plain_loop
from .bench import Bench, Row, speeds

TRAINING_TARGETS = {"famdnet": 8, "fmsi": 6, "yolov9_arc": 2.5, "spectranet": 2.5}
INFERENCE_TARGET = 3
MAX_LOSS_GAP = 0.25  # of the plain loop's fall in loss; a path that learns nothing has a gap of 1
MAX_SCORE_GAP = 0.03
CHECK_EPOCHS = 4
PLAIN = "a plain float32 eager loop"
DISAGREE = "**DISAGREE**"
# Compiled and half-precision kernels draw other dropout masks, and that alone can part two short runs.
NO_DROPOUT = {"famdnet": {"dropout": 0, "drop_path": 0}, "spectranet": {"dropout": 0}}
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


def draw_samples(folder: Path, view: str, count: int) -> Samples:
    """A red or green rectangle on smooth, grainy colour, as a shard and as PNG files."""
    side = SCENE_SIZE if view == "scene" else int(view)
    random = np.random.default_rng(0)
    corners = random.integers(side // 2, size=(count, 2))
    boxes = np.hstack([corners, corners + random.integers(side // 4, side // 2, (count, 2))])
    files = []
    for row, (x0, y0, x1, y1) in enumerate(boxes):
        image = cv2.resize(random.integers(60, 160, (8, 8, 3), np.uint8), (side, side))
        image += random.integers(6, size=image.shape, dtype=np.uint8)
        image[y0:y1, x0:x1, row % 2] += 80
        cv2.imwrite(str(plain_loop.png_path(folder, row)), image[..., ::-1])
        files.append(encode_image(image))
    write_part(folder / "0.h5", {view: [len(file) for file in files]}, {view: files}, b"{}")
    rows = pd.DataFrame(boxes, columns=SCENE_BOX).reset_index(names="row")
    return Samples(
        folder, view, rows.assign(id="drawn", frame=rows["row"], label=rows["row"] % 2, shard="0.h5")
    )


def repeated(samples: Samples, count: int) -> Samples:
    return replace(samples, rows=samples.rows.iloc[np.arange(count) % len(samples)])


def measure_training(
    name: str, build: Callable[[], nn.Module], samples: Samples, hardware: Hardware, full: bool
) -> Iterator[Row]:
    base = recipes.recipe(name, "paper" if full else "demo")
    # SpectraNet's 256 images do not fit on most cards in float32.
    base = base.model_copy(
        update={
            "batch_size": min(base.batch_size, 64),
            "schedule": "constant",
            "warmup_share": 0.5,
            "whiten": False,
            "batch_norm_momentum": None,
        }
    )
    steps = 25 if full else 8

    def tuned(label: str, build: Callable[[], nn.Module], **changes: float) -> Recipe:
        recipe = Recipe.model_validate(base.model_dump() | changes)
        train(
            build,
            recipe,
            samples,
            repeated(samples, 16),
            samples.folder / label,
            seed=0,
            about={"name": name},
            hardware=hardware,
        )
        gc.collect()
        return recipe

    steady = partial(build, **NO_DROPOUT.get(name, {}))
    check = tuned(
        "check", steady, epochs=CHECK_EPOCHS, images_per_epoch=steps * base.images_per_step, **NO_AUGMENTATION
    )
    tuned(
        "timed",
        build,
        epochs=1,
        images_per_epoch=check.epochs * steps * base.images_per_step * (2 if full else 1),
    )
    runtime = Runtime(hardware, 0)
    runtime.seed(0)
    losses, plain_speed = plain_loop.train(steady(), check, samples, runtime, seed=0)

    theirs = losses.reshape(CHECK_EPOCHS, -1).mean(1)
    ours = pd.read_csv(samples.folder / "check/curves.csv")["train_loss"].to_numpy()
    gap = np.abs(ours - theirs).max() / max(losses[:3].mean() - theirs.min(), 1e-9)
    record = read_json(samples.folder / "timed/run.json")
    how = ", ".join(f"{key} {record[key]}" for key in ("precision", "cuda_graph", "compiled", "micro_batch"))
    note = f"{how}; losses {agreement(gap, MAX_LOSS_GAP)}"
    speed = record["images_per_second"]
    yield speeds(f"Training {name}", speed, PLAIN, plain_speed, TRAINING_TARGETS[name] * full, note)
    yield speeds(
        "",
        speed,
        "the same steps without loading",
        resident_speed(build, base, samples, hardware),
        0.9 * full,
    )


def resident_speed(
    build: Callable[[], nn.Module], recipe: Recipe, samples: Samples, hardware: Hardware
) -> float:
    """Images a second when every step takes one batch that is already on the device."""
    runtime = Runtime(hardware, 0)
    with runtime.active():
        learner, rows = (
            Learner(build(), recipe, runtime),
            np.resize(np.arange(len(samples)), recipe.images_per_step),
        )
        [images] = Loader(samples, runtime, learner.network).batches([(rows, None)])
        batch = [
            x.to(runtime.device) for x in (images, torch.from_numpy(learner.task.targets(samples)[rows]))
        ]
        learner.rehearse(*batch)
        steps, start = 50 if runtime.cuda else 10, perf_counter()
        for _ in range(steps):
            learner.run(*batch)
        learner.loss_sums.tolist()  # waits for the device
        return steps * len(rows) / (perf_counter() - start)


def measure_inference(
    build: Callable[[], nn.Module], samples: Samples, hardware: Hardware, full: bool
) -> Iterator[Row]:
    network, plain_network = build(), build()
    for each in (network, plain_network):
        each.load_state_dict(load_weights(samples.folder / "check/weights.safetensors")[0])
    many = repeated(samples, 3072 if full else 256)
    scores, seconds, batch_size = timed_scores(network, many, hardware)
    expected, plain_speed = plain_loop.infer(plain_network, many, Runtime(hardware, 0), batch_size)
    gap = np.abs(scores - expected).mean()
    note = f"{len(many):,} images in {seconds:.2f} s; scores {agreement(gap, MAX_SCORE_GAP)}"
    if finds_boxes(network):
        single = timed_scores(network, repeated(samples, 100), hardware.model_copy(update={"max_batch": 1}))[
            1
        ]
        note += f"; one at a time with NMS, {1000 * single / 100:.1f} ms"
    yield speeds("Its inference", len(many) / seconds, PLAIN, plain_speed, INFERENCE_TARGET * full, note)


def timed_scores(network: nn.Module, samples: Samples, hardware: Hardware) -> tuple[np.ndarray, float, int]:
    """Scores like `plain_loop.infer`'s, the seconds that they took once warm, and the batch size."""
    runtime = Runtime(hardware, len(samples))
    with runtime.active():
        predictor = Predictor(network, runtime)
        predictor.logits(repeated(samples, 1))
        start = perf_counter()
        if finds_boxes(network):
            best = predictor.detections(samples).groupby("position")["score"].max()
            scores = best.reindex(range(len(samples)), fill_value=0).to_numpy()
        else:
            scores = torch.from_numpy(predictor.logits(samples)).sigmoid().numpy()
        return scores, perf_counter() - start, predictor.batch_size


def agreement(gap: float, limit: float) -> str:
    return f"{'agree' if gap <= limit else DISAGREE} (gap {gap:.3f}, limit {limit})"


def measure(detectors: Iterable[str], hardware: Hardware) -> Iterator[Row]:
    runtime = Runtime(hardware, LONG_RUN)
    hardware, full = hardware.model_copy(update={"tune": runtime.tunes}), runtime.cuda
    if runtime.device.type == "cpu":
        torch.set_num_threads(1)  # as the pipeline runs miniatures
    networks = "Full-size networks" if full else "Miniatures"
    note = "" if full else "**the GPU's targets are not measured**: there is no CUDA device"
    yield Row(f"{networks} on {runtime.name}, synthetic images", f"torch {torch.__version__}", note=note)
    for name in detectors:
        build = partial(models.create, name, **{} if full else models.miniature(name))
        with TemporaryDirectory() as folder:
            samples = draw_samples(Path(folder), models.view(name), 512 if full else 128)
            yield from measure_training(name, build, samples, hardware, full)
            yield from measure_inference(build, samples, hardware, full)


def all_detectors(_: Bench) -> Iterator[Row]:
    return measure(TRAINING_TARGETS, Hardware())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--detectors", nargs="+", choices=list(TRAINING_TARGETS), default=list(TRAINING_TARGETS)
    )
    parser.add_argument(
        "--hardware", type=Hardware.model_validate_json, default="{}", help='JSON, such as {"tune": false}'
    )
    arguments = parser.parse_args()
    rows = []
    for row in measure(arguments.detectors, arguments.hardware):
        print(" | ".join(row), flush=True)
        rows.append(row)
    sys.exit(any(DISAGREE in row.note for row in rows))


if __name__ == "__main__":
    main()
