"""Running a network over samples."""

from collections.abc import Callable, Iterator
from contextlib import closing
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from ...core.errors import Diverged
from ...preprocess.degradations.batched import to_floats
from ...shards.columns import SCENE_SIZE
from ..data.loader import Loader, Request
from ..data.samples import SCENE_BOX, Samples
from ..devices.graphs import prepare
from ..devices.hardware import AUTOMATIC, Hardware
from ..devices.memory import halve_until_it_fits
from ..devices.runtime import Runtime
from .threaded import ThreadedInference


def score_frames(network: nn.Module, samples: Samples, hardware: Hardware = AUTOMATIC) -> np.ndarray:
    """The probability that each row is fake, as float64. Moves the network to the device.

    For a box detector it is fake / (fake + real) at its most confident box.
    """
    runtime = Runtime(hardware, len(samples))
    with runtime.active():
        return Predictor(network, runtime).probabilities(samples)


def finds_boxes(network: nn.Module) -> bool:
    return hasattr(network, "detect")


class Predictor:
    """Keeps its CUDA graph between calls, and sees changes made in place to the network's weights."""

    def __init__(self, network: nn.Module, runtime: Runtime) -> None:
        self.network, self.runtime = runtime.place(network).eval(), runtime
        self.on_cpu = runtime.device.type == "cpu"
        roomy = 16 if finds_boxes(network) else 64
        self.batch_size = min(roomy, runtime.hardware.max_batch or roomy)
        self.forward: Callable[[Tensor], Any] = self.eager
        self.prepared_side = 0

    def probabilities(self, samples: Samples) -> np.ndarray:
        return torch.from_numpy(self.logits(samples)).sigmoid().numpy()

    def logits(self, samples: Samples) -> np.ndarray:
        """The log odds that each row is fake, as float64."""
        reduce = _strongest_box_logit if finds_boxes(self.network) else torch.clone
        parts = [reduce(self.forward(images))[: len(rows)] for rows, images in self.batches(samples)]
        logits = torch.cat(parts).cpu().double().numpy() if parts else np.empty(0)
        if not np.isfinite(logits).all():
            raise Diverged(f"The network gives NaN or infinite scores for images in {samples.folder}.")
        return logits

    def detections(self, samples: Samples) -> pd.DataFrame:
        """A row per box: its image's `position` among the samples, `SCENE_BOX`, `score`, `label`."""
        # NMS cannot be in a graph, so the network's own `detect` runs around a graph of its `forward`.
        twin: Any = copy(self.network)
        twin.forward = lambda images: self.forward(images)
        found = []
        for rows, images in self.batches(samples):
            found += twin.detect(images)[: len(rows)]
        values = torch.cat(found).float().cpu().numpy() if found else np.empty((0, 6), np.float32)
        table = pd.DataFrame(values[:, :4] * SCENE_SIZE, columns=SCENE_BOX)
        table.insert(0, "position", np.repeat(np.arange(len(found)), [len(boxes) for boxes in found]))
        return table.assign(score=values[:, 4], label=values[:, 5].astype(np.int64))

    def batches(self, samples: Samples) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Row positions, and float32 images on the device. On a GPU the last batch is filled up."""
        if not len(samples):
            return
        loader = Loader(samples, self.runtime, self.network)
        if self.on_cpu:
            self.forward = ThreadedInference(self.network, partial(_infer, self.runtime))
        elif loader.side != self.prepared_side:
            self.forward = halve_until_it_fits(lambda size: self._prepare(size, loader.side), self.batch_size)
            self.prepared_side = loader.side
        positions = np.split(np.arange(len(samples)), range(self.batch_size, len(samples), self.batch_size))
        filled = (rows if self.on_cpu else np.resize(rows, self.batch_size) for rows in positions)
        with closing(loader.batches(map(Request, filled))) as batches:
            for rows, images in zip(positions, batches, strict=True):
                yield rows, to_floats(images.to(self.runtime.device, non_blocking=self.runtime.cuda))

    def _prepare(self, size: int, side: int) -> Callable[[Tensor], Any]:
        self.batch_size = size
        noise = torch.from_numpy(
            np.random.default_rng(0).integers(256, size=(size, side, side, 3), dtype=np.uint8)
        )
        return prepare(self.eager, [to_floats(noise.to(self.runtime.device))], self.runtime)

    def eager(self, images: Tensor) -> Any:
        return _infer(self.runtime, self.network, images)


def _infer(runtime: Runtime, network: nn.Module, images: Tensor) -> Any:
    with torch.no_grad(), runtime.autocast():
        return network(images)


def _strongest_box_logit(cells: tuple[Tensor, Tensor]) -> Tensor:
    """From B×A×4 boxes and their B×A×2 confidences (real, fake)."""
    confidences = cells[1].float().clamp(min=torch.finfo(torch.float32).tiny)
    strongest = confidences.amax(2).argmax(1)
    real, fake = confidences.take_along_dim(strongest[:, None, None], 1)[:, 0].log().unbind(1)
    return fake - real
