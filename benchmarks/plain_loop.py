"""What the trainer is measured against: a textbook float32 eager loop that reads PNG files."""

from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset
from torchvision.io import decode_image

from fakeline.pipeline.engine.data.order import epoch_order
from fakeline.pipeline.engine.data.samples import Samples
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.inference.predictor import finds_boxes
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training.schedule import learning_rate
from fakeline.pipeline.shards.columns import SCENE_SIZE

UNTIMED_BATCHES = 3


def png_path(folder: Path, row: int) -> Path:
    return folder / f"{row}.png"


class PngFiles(Dataset):
    def __init__(self, samples: Samples) -> None:
        self.paths = [png_path(samples.folder, row) for row in samples.rows["row"]]

    def __getitem__(self, position: int) -> tuple[Tensor, int]:
        return decode_image(str(self.paths[position])) / 255, position


def _batches(samples: Samples, positions: np.ndarray, runtime: Runtime) -> DataLoader:
    return DataLoader(
        PngFiles(samples),
        batch_sampler=positions.tolist(),
        num_workers=runtime.workers,
        multiprocessing_context="fork",  # as on Linux by default, though this process was spawned
        pin_memory=runtime.cuda,
    )


def train(
    network: Any, recipe: Recipe, samples: Samples, runtime: Runtime, seed: int
) -> tuple[np.ndarray, float]:
    """The loss of each step, and images per second. Same rows and rates as the trainer; no augmentation."""
    network.to(runtime.device).train()
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0},
    ]
    optimiser: torch.optim.Optimizer
    if recipe.optimiser == "sgd":
        optimiser = torch.optim.SGD(groups, momentum=recipe.momentum, nesterov=True)
    else:
        optimiser = (torch.optim.AdamW if recipe.optimiser == "adamw" else torch.optim.Adam)(groups)
    order = np.concatenate(
        [epoch_order(samples.labels, recipe, seed, epoch) for epoch in range(recipe.epochs)]
    )
    losses = []
    for step, (images, rows) in enumerate(_batches(samples, order, runtime)):
        runtime.seed(seed, step + 1)  # the same masks and dropped paths
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(recipe, step, len(order), [])
        optimiser.zero_grad()
        total = 0.0
        for part, part_rows in zip(
            images.chunk(recipe.accumulate), rows.chunk(recipe.accumulate), strict=True
        ):
            loss = _summed_loss(network, part.to(runtime.device), samples, part_rows.numpy())
            (loss if recipe.sum_gradients else loss / len(rows)).backward()
            total += loss.item()
        if recipe.clip_norm:
            torch.nn.utils.clip_grad_norm_(network.parameters(), recipe.clip_norm)
        optimiser.step()
        losses.append(total / len(rows))
        if len(losses) == UNTIMED_BATCHES:
            start = perf_counter()
    return np.array(losses), order[UNTIMED_BATCHES:].size / (perf_counter() - start)


def _summed_loss(network: Any, images: Tensor, samples: Samples, rows: np.ndarray) -> Tensor:
    labels = torch.tensor(samples.labels[rows], device=images.device)
    if not finds_boxes(network):
        return functional.binary_cross_entropy_with_logits(network(images), labels.float(), reduction="sum")
    boxes = torch.tensor(samples.boxes[rows] / SCENE_SIZE, device=images.device)
    return torch.stack(list(network.loss(images, boxes[:, None], labels[:, None]).values())).sum()


@torch.no_grad()
def infer(network: Any, samples: Samples, runtime: Runtime, batch_size: int) -> tuple[np.ndarray, float]:
    """Each image's fake probability, or its best box's confidence, and images per second."""
    network.to(runtime.device).eval()
    positions = np.arange(len(samples)).reshape(-1, batch_size)
    scores = []
    for images, _ in _batches(samples, positions, runtime):
        images = images.to(runtime.device)
        if finds_boxes(network):
            scores.append(torch.cat([boxes[:1, 4].sum()[None] for boxes in network.detect(images)]).cpu())
        else:
            scores.append(network(images).sigmoid().cpu())
        if len(scores) == UNTIMED_BATCHES:
            start = perf_counter()
    return torch.cat(scores).numpy(), positions[UNTIMED_BATCHES:].size / (perf_counter() - start)
