"""What differs between classifiers and box detectors: targets, loss and the measure of a good epoch."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.errors import InputError
from ...metrics.boxes import mean_average_precision, operating_point
from ...metrics.ranking import auc
from ...shards.columns import SCENE_SIZE
from ..data.augment import distort, flip, translate
from ..data.mosaic import rearrange
from ..data.samples import Samples
from ..inference.predictor import Predictor, finds_boxes
from ..methods import Method
from ..recipe import Recipe
from .chance import auc_at_chance, classifier_at_chance

MAX_TERMS = 16  # of a method's own loss


class Classification:
    terms: tuple[str, ...] = ("loss",)  # a method's own terms join it at the first step
    selected_by = "val_auc"

    def __init__(self, recipe: Recipe, method: Method | None = None) -> None:
        self.recipe = recipe
        self.own_augment, self.own_loss = (method.augment, method.loss) if method else (None, None)
        self.width = 1 + MAX_TERMS if self.own_loss else 1  # of what `losses` returns
        plain = not (method and (method.transform or method.augment or method.loss))
        self.at_chance = classifier_at_chance if plain else auc_at_chance

    def targets(self, samples: Samples) -> np.ndarray:
        return samples.labels.astype(np.float32)

    def augment(self, images: Tensor, targets: Tensor, mosaic: Tensor) -> tuple[Tensor, ...]:
        if self.recipe.flip_probability:
            images, _ = flip(images, self.recipe.flip_probability)
        if self.recipe.shift:
            images = translate(images, self.recipe.shift)
        images = distort(images, self.recipe)
        return tuple(self.own_augment(images, targets)) if self.own_augment else (images, targets)

    def losses(self, network: nn.Module, *batch: Tensor) -> Tensor:
        """Means over the images, in the order of `terms`."""
        images, labels = batch
        if self.own_loss:
            return self._stack(self.own_loss(network, images, labels))
        return functional.binary_cross_entropy_with_logits(network(images).float(), labels)[None]

    def validate(self, predictor: Predictor, samples: Samples) -> dict[str, float]:
        logits = predictor.logits(samples)
        loss = np.logaddexp(0, np.where(samples.labels, -logits, logits)).mean()
        return {"val_loss": float(loss), "val_auc": auc(samples.labels, logits)}

    def _stack(self, loss: Tensor | Mapping[str, Tensor]) -> Tensor:
        """The sum of a method's terms and then each of them, padded to `width`."""
        named = dict(loss) if isinstance(loss, Mapping) else {"loss": loss}
        if not 0 < len(named) <= MAX_TERMS or not all(
            isinstance(x, Tensor) and x.numel() == 1 for x in named.values()
        ):
            raise InputError(
                f"A method's `loss` must return a scalar tensor, or a dict of up to {MAX_TERMS} of them."
            )
        if len(named) > 1:
            terms = ("loss", *named)
            if "loss" in named or self.terms not in (("loss",), terms):
                raise InputError(
                    "A method's `loss` must give the same terms at every step, and none named loss."
                )
            self.terms = terms
        parts = torch.stack([term.float().reshape(()) for term in named.values()])
        return functional.pad(torch.cat([parts.sum()[None], parts]), (0, MAX_TERMS - len(parts)))


class Detection:
    terms: tuple[str, ...] = ("loss", "box", "class", "dfl")
    at_chance = staticmethod(auc_at_chance)
    selected_by = "val_map"
    width = len(terms)

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def targets(self, samples: Samples) -> np.ndarray:
        """N×5: the box in [0, 1], then the class."""
        return np.column_stack([samples.boxes / SCENE_SIZE, samples.labels]).astype(np.float32)

    def augment(self, images: Tensor, targets: Tensor, mosaic: Tensor) -> tuple[Tensor, ...]:
        images, flipped = flip(images, self.recipe.flip_probability)
        x0, y0, x1, y1, classes = targets.unbind(1)
        boxes = torch.where(flipped[:, None], torch.stack([1 - x1, y0, 1 - x0, y1], dim=1), targets[:, :4])
        if self.recipe.scale or self.recipe.shift or self.recipe.mosaic_share:
            images, boxes, classes = rearrange(images, boxes, classes, mosaic, self.recipe)
        return (
            distort(images, self.recipe),
            boxes.view(len(images), -1, 4),
            classes.long().view(len(images), -1),
        )

    def losses(self, network: nn.Module, *batch: Tensor) -> Tensor:
        named = network.loss(*batch)  # type: ignore[operator]
        parts = torch.stack([named[term] for term in self.terms[1:]]).float() / len(batch[0])
        return torch.cat([parts.sum()[None], parts])

    def validate(self, predictor: Predictor, samples: Samples) -> dict[str, float]:
        truth, found = samples.rows.reset_index(drop=True), predictor.detections(samples)
        average, point = mean_average_precision(truth, found), operating_point(truth, found)
        return {
            "val_loss": self._mean_loss(predictor, samples),
            "val_map": average.at_50_to_95,
            "val_map50": average.at_50,
            "val_auc": auc(samples.labels, predictor.logits(samples)),
        } | {f"val_{name}": value for name, value in point._asdict().items()}

    def _mean_loss(self, predictor: Predictor, samples: Samples) -> float:
        targets, total = torch.from_numpy(self.targets(samples)).to(predictor.runtime.device), 0.0
        for rows, images in predictor.batches(samples):
            boxes, classes = targets[rows, None, :4], targets[rows, 4:].long()
            with torch.no_grad(), predictor.runtime.autocast():
                mean = self.losses(predictor.network, images[: len(rows)], boxes, classes)[0]
            total += mean.item() * len(rows)
        return total / len(samples)


Task = Classification | Detection


def task_for(network: nn.Module, recipe: Recipe, method: Method | None = None) -> Task:
    return Detection(recipe) if finds_boxes(network) else Classification(recipe, method)
