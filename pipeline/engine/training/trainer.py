"""The training loop of every network."""

import math
import platform
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from ...core.console import progress, say
from ...core.errors import Diverged, InputError
from ...core.files import digest, write_json, write_text
from ...preprocess.degradations.batched import to_floats
from ..data.augment import jpeg_qualities
from ..data.loader import Loader, Request
from ..data.order import epoch_order
from ..data.samples import Samples
from ..data.transform import SampleTransform
from ..devices.hardware import AUTOMATIC, Hardware
from ..devices.runtime import Runtime
from ..inference.predictor import Predictor
from ..methods import Method
from ..recipe import Recipe
from ..weights import copy_to_cpu, save_weights
from .checkpoint import load_checkpoint, require_room, save_checkpoint
from .learner import Learner
from .schedule import learning_rate
from .tuning import tune
from .whitening import whiten_first_layers

WHITENING_IMAGES, WHITENING_PIXELS = 64, 64 * 320**2  # at most: they pass through the network on the CPU
PATIENCE_STEPS = 2000  # before a long epoch's loss is held against chance
CHECK_SECONDS = 10  # between checks of the loss, which are the only waits for the device within an epoch


def train(
    build: Callable[[], nn.Module],
    recipe: Recipe,
    train_samples: Samples,
    val_samples: Samples,
    folder: Path,
    *,
    seed: int,
    about: dict[str, Any],
    hardware: Hardware = AUTOMATIC,
    method: Method | None = None,
) -> None:
    """Write `weights.safetensors` (the best epoch on validation data), `curves.csv` and, last, `run.json`.

    Continues from the checkpoint in `folder` if there is one. `about` is JSON that travels with the weights.
    Its `key`, if it has one, must name all that decides them. `method` brings its own hooks, if any.
    """
    for purpose, samples in (("training", train_samples), ("validation", val_samples)):
        real, fake = np.bincount(samples.labels, minlength=2)
        if not real or not (fake or (method and method.real_only and purpose == "training")):
            raise InputError(
                f"The {purpose} set from {samples.folder} has {real} real and {fake} fake frames. "
                "It needs both."
            )
    images = recipe.epochs * recipe.steps_per_epoch(len(train_samples)) * recipe.images_per_step
    runtime = Runtime(hardware, images)
    with runtime.active():
        runtime.seed(seed)
        network = build()
        if recipe.whiten:
            loader = Loader(train_samples, runtime, network)
            size = min(WHITENING_IMAGES, math.ceil(WHITENING_PIXELS / loader.side**2))
            batch = loader.batch(np.linspace(0, len(train_samples) - 1, size, dtype=int))
            whiten_first_layers(network, to_floats(batch))
        learner = Learner(network, recipe, runtime, method)
        transform = (
            SampleTransform(method.transform, train_samples, seed) if method and method.transform else None
        )
        TrainingLoop(learner, train_samples, val_samples, folder, seed, about, transform).complete()


class TrainingLoop:
    """Feeds a learner epoch by epoch, and keeps its records: curves, best weights and checkpoints."""

    def __init__(
        self,
        learner: Learner,
        samples: Samples,
        val: Samples,
        folder: Path,
        seed: int,
        about: dict[str, Any],
        transform: SampleTransform | None = None,
    ) -> None:
        self.transform = transform
        self.learner, self.recipe, self.runtime = learner, learner.recipe, learner.runtime
        self.samples, self.val, self.folder, self.seed, self.about = samples, val, folder, seed, about
        self.title = str(about.get("name", "Training"))
        self.loader = Loader(samples, self.runtime, learner.network)
        self.targets = learner.task.targets(samples)
        self.predictor = Predictor(learner.eval_model, self.runtime)
        self.fake_share = 0.5 if self.recipe.balanced else float(samples.labels.mean())
        self.said_at_chance = False
        self.epoch_steps = self.recipe.steps_per_epoch(len(samples))
        self.steps = self.epoch_steps * self.recipe.epochs
        self.checkpoint = folder / "checkpoint.safetensors"
        identity = about.get("key") or digest(
            self.recipe.model_dump(), seed, about, samples.fingerprint(), val.fingerprint()
        )
        self.position, state = load_checkpoint(self.checkpoint, identity)
        require_room(
            self.checkpoint,
            learner.state(),
            learner.eval_model.state_dict(),
            len(self.recipe.snapshot_shares),
        )
        if state:
            learner.restore(state)
            say(f"{self.title}: continuing from step {self.position.step:,} of {self.steps:,}.")

    def complete(self) -> None:
        self.began = monotonic() - self.position.seconds
        example = np.resize(np.arange(len(self.samples)), self.recipe.images_per_step)
        images = self.loader.batch(example)
        self.tuning = tune(self.learner, images, torch.from_numpy(self.targets[example]))
        self.saved = monotonic()
        self.first_step: int | None = self.position.step
        with progress(self.title, self.steps - self.position.step) as advance:
            for epoch in range(len(self.position.curves), self.recipe.epochs):
                self._train_epoch(epoch, advance)
                self._close_epoch(epoch + 1)
        self._write_results()
        self.checkpoint.unlink(missing_ok=True)

    def _train_epoch(self, epoch: int, advance: Callable[[float], None]) -> None:
        recipe, position = self.recipe, self.position
        self.checked = monotonic()
        order = epoch_order(self.samples.labels, recipe, self.seed, epoch)
        qualities = jpeg_qualities(recipe, order.shape, self.seed, epoch)
        left = slice(position.step - epoch * self.epoch_steps, None)
        mosaic = epoch < round(recipe.mosaic_share * recipe.epochs)
        epoch_targets = self.targets[order[left]]  # a method's transform changes them as the images are read
        requests = map(self._request, count(position.step), order[left], qualities[left], epoch_targets)
        with closing(self.loader.batches(requests)) as batches:
            for step_targets, images in zip(epoch_targets, batches, strict=True):
                self.runtime.seed(self.seed, position.step + 1)
                targets, rate = torch.from_numpy(step_targets), self._rate(position.step)
                self.learner.step(images, targets, number=position.step, rate=rate, mosaic=mosaic)
                position.step += 1
                advance(1)
                if monotonic() - self.checked >= min(CHECK_SECONDS, self.runtime.hardware.checkpoint_seconds):
                    self._check_progress()
        self._check_progress()

    def _request(self, step: int, rows: np.ndarray, qualities: np.ndarray, targets: np.ndarray) -> Request:
        edit = partial(self.transform.apply, step, rows, targets) if self.transform else None
        return Request(rows, qualities, edit)

    def _rate(self, step: int) -> float:
        return learning_rate(self.recipe, step, self.steps, [row["val_loss"] for row in self.position.curves])

    def _check_progress(self) -> None:
        """Stop a run that has diverged, say how it is going, and save it when that is due."""
        position = self.position
        loss_sum = self.learner.loss_sums[0].item()
        if not math.isfinite(loss_sum):
            advice = " or the precision float32" if self.runtime.precision == "float16" else ""
            raise Diverged(
                f"{self.title}: the loss became NaN or infinite by step {position.step:,}, "
                f"in epoch {len(position.curves) + 1}. Try a lower learning_rate{advice}."
            )
        if (steps := position.step - len(position.curves) * self.epoch_steps) >= PATIENCE_STEPS:
            self._watch_chance([*position.curves, {"train_loss": loss_sum / steps}])
        elapsed = monotonic() - self.checked
        position.step_seconds += elapsed
        if self.first_step is not None and position.step > self.first_step:
            pace = elapsed / (position.step - self.first_step)
            hours = pace * (self.steps - self.first_step) / 3600
            length = f"{hours:.1f} hours" if hours >= 1 else f"{max(hours * 60, 0.1):.1f} minutes"
            speed = f"{self.recipe.images_per_step / pace:,.0f} images/s"
            say(f"{self.title}: about {length} plus validation, at {speed} on {self.runtime.name}.")
            self.first_step = None
        if monotonic() - self.saved >= self.runtime.hardware.checkpoint_seconds:
            position.seconds = monotonic() - self.began
            save_checkpoint(self.checkpoint, position, self.learner.state())
            self.saved = monotonic()
        self.checked = monotonic()

    def _close_epoch(self, number: int) -> None:
        learner, position, curves = self.learner, self.position, self.position.curves
        means = (learner.loss_sums / self.epoch_steps).tolist()
        learner.loss_sums.zero_()
        learner.update_eval_model()
        row = {"epoch": number, "learning_rate": self._rate(position.step - 1)}
        row |= {f"train_{term}": mean for term, mean in zip(learner.task.terms, means, strict=False)}
        row |= learner.task.validate(self.predictor, self.val)
        curves.append(row)
        self._watch_chance(curves)
        best = max(curves, key=lambda r: (r[learner.task.selected_by], -r["val_loss"]))
        if best is row:
            position.best_epoch, position.best_weights = number, copy_to_cpu(learner.eval_model.state_dict())
        if number in {max(1, round(share * self.recipe.epochs)) for share in self.recipe.snapshot_shares}:
            save_weights(
                self.folder / f"epoch_{number}.safetensors", learner.eval_model.state_dict(), self.about
            )
        write_text(self.folder / "curves.csv", pd.DataFrame(curves).to_csv(index=False))

    def _at_chance(self, curves: list[dict[str, float]]) -> str:
        return self.learner.task.at_chance(curves, self.fake_share)

    def _watch_chance(self, curves: list[dict[str, float]]) -> None:
        """Say once that the run is at chance, and again only if it then starts to learn."""
        evidence, where = self._at_chance(curves), f"at step {self.position.step:,} of {self.steps:,}"
        if evidence and not self.said_at_chance:
            say(f"{self.title}: still at chance {where}: {evidence}.")
        elif self.said_at_chance and not evidence:
            say(f"{self.title}: no longer at chance {where}.")
        self.said_at_chance = bool(evidence)

    def _write_results(self) -> None:
        learner, position, runtime = self.learner, self.position, self.runtime
        save_weights(self.folder / "weights.safetensors", position.best_weights, self.about)
        best = position.curves[position.best_epoch - 1]
        images = self.steps * self.recipe.images_per_step
        libraries = {name: version(name) for name in ("torch", "timm", "numpy")}
        record = {
            "best_epoch": position.best_epoch,
            "selected_by": learner.task.selected_by,
            "validation": {key.removeprefix("val_"): x for key, x in best.items() if key.startswith("val_")},
            "at_chance": self._at_chance(position.curves),
            "parameters": sum(parameter.numel() for parameter in learner.network.parameters()),
            "images": images,
            "images_per_second": round(images / position.step_seconds, 1),
            "micro_batch": learner.micro_batch,
            "batch_split": learner.micro_batch < self.recipe.batch_size,
            "device": runtime.name,
            "precision": runtime.precision,
            **self.tuning._asdict(),
            "deterministic": runtime.hardware.deterministic or runtime.device.type == "cpu",
            "versions": {"python": platform.python_version(), **libraries},
            "seconds": round(monotonic() - self.began, 1),
            "recipe": self.recipe.model_dump(mode="json"),
            "seed": self.seed,
        }
        write_json(self.folder / "run.json", record)
