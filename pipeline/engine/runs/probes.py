"""Probes, which compute what figures show of a network: feature maps, Grad-CAM, t-SNE, augmentation.

Each returns named NumPy arrays, so that the report needs no torch.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from ...core.files import atomic, read_json
from ...preprocess.degradations.batched import to_floats
from ...sampling.examples import one_of_each
from ...store.formats import format_tag
from ..data.loader import Loader
from ..data.samples import Samples
from ..inference.predictor import Predictor
from ..recipe import Recipe
from ..training.tasks import Classification
from ..weights import load_weights

Arrays = dict[str, Any]
POINTS = 1000  # the most in a t-SNE by epoch, and per class in one by method


def write_probe(name: str, predictor: Predictor, samples: Samples, trained: Path, path: Path) -> None:
    rows = samples.rows[samples.rows["subject"]]
    both_classes = rows["label"].nunique() == 2
    arrays = PROBES[name](predictor, replace(samples, rows=rows), trained) if both_classes else {}
    with atomic(path) as temporary:
        np.savez_compressed(temporary, format=format_tag("probe"), **arrays)


def feature_maps(predictor: Predictor, samples: Samples, trained: Path) -> Arrays:
    images, shown = _examples(predictor, samples)
    with _capture(predictor.network.get_submodule("stacks")) as seen:
        predictor.eager(images)
    return shown | {"maps": seen[0][1].float().abs().mean(1).cpu().numpy()}


def grad_cam(predictor: Predictor, samples: Samples, trained: Path) -> Arrays:
    """Compute Grad-CAM maps of a ViT for each example's true class.

    Gradients are taken at the last block's input, since only the class token of its output is used.
    """
    images, shown = _examples(predictor, samples)
    vit: Any = predictor.network.backbone
    with _capture(vit.blocks[-1]) as seen:
        logits = predictor.network(images.requires_grad_())
    tokens = seen[0][0]
    towards_truth = torch.tensor(2 * shown["labels"] - 1, device=logits.device)
    [gradient] = torch.autograd.grad((logits * towards_truth).sum(), tokens)
    tokens, gradient = (x[:, vit.num_prefix_tokens :].detach() for x in (tokens, gradient))
    maps = (tokens * gradient.mean(1, keepdim=True)).sum(2).relu().unflatten(1, vit.patch_embed.grid_size)
    return shown | {"maps": maps.cpu().numpy(), "scores": logits.detach().sigmoid().cpu().numpy()}


def embedding_by_method(predictor: Predictor, samples: Samples, trained: Path) -> Arrays:
    rows = samples.rows
    real, fakes = rows[rows["label"] == 0], rows[rows["label"] == 1]
    return {
        f"points/{method or 'fake'}": _embed(predictor, replace(samples, rows=_balanced(real, fake, POINTS)))
        for method, fake in list(fakes.groupby("method"))[:8]
    }


def embedding_by_epoch(predictor: Predictor, samples: Samples, trained: Path) -> Arrays:
    classes = (samples.rows[samples.rows["label"] == label] for label in (0, 1))
    chosen = replace(samples, rows=_balanced(next(classes), next(classes), POINTS // 2))
    earlier, arrays = Predictor(deepcopy(predictor.network), predictor.runtime), {}
    for epoch in sorted(int(path.stem.removeprefix("epoch_")) for path in trained.glob("epoch_*")):
        earlier.network.load_state_dict(load_weights(trained / f"epoch_{epoch}.safetensors")[0])
        arrays[f"points/epoch {epoch}"] = _embed(earlier, chosen)
    return arrays


def augmented(predictor: Predictor, samples: Samples, trained: Path) -> Arrays:
    images, shown = _examples(predictor, samples, sources=2)
    task = Classification(Recipe(**read_json(trained / "run.json")["recipe"]))
    predictor.runtime.seed(0)
    draws = [task.augment(images, images, images)[0] for _ in range(2)]
    return shown | {"augmented": torch.stack(draws).mul(255).round().byte().movedim(2, -1).cpu().numpy()}


PROBES: dict[str, Callable[[Predictor, Samples, Path], Arrays]] = {
    probe.__name__: probe
    for probe in (feature_maps, grad_cam, embedding_by_method, embedding_by_epoch, augmented)
}


def _examples(predictor: Predictor, samples: Samples, sources: int = 1) -> tuple[Tensor, Arrays]:
    """Pick a real face and a fake of each method. Returns the network's input, and arrays to show."""
    rows = one_of_each(samples.rows, sources)
    loader = Loader(replace(samples, rows=rows), predictor.runtime, predictor.network)
    images = loader.batch(np.arange(len(rows)))
    shown = {
        "images": images.numpy(),
        "titles": rows["title"].to_numpy(str),
        "labels": rows["label"].to_numpy(),
    }
    return to_floats(images.to(predictor.runtime.device)), shown


def _balanced(real: pd.DataFrame, fake: pd.DataFrame, most: int) -> pd.DataFrame:
    count = min(len(real), len(fake), most)
    return pd.concat([rows.sample(count, random_state=0) for rows in (real, fake)])


def _embed(predictor: Predictor, samples: Samples) -> np.ndarray:
    """Return N×3: the t-SNE coordinates of the classifier layer's input, and the label."""
    from sklearn.manifold import TSNE

    features = []
    for rows, images in predictor.batches(samples):
        with _capture(predictor.network.get_submodule("classifier")) as seen:
            predictor.eager(images)
        features.append(seen[0][0][: len(rows)].float().cpu())
    tsne = TSNE(perplexity=min(30, len(samples) / 3), init="random", random_state=0)
    return np.column_stack([tsne.fit_transform(torch.cat(features).numpy()), samples.labels])


@contextmanager
def _capture(module: nn.Module) -> Iterator[list[tuple[Tensor, Tensor]]]:
    """Record the module's input and output on each forward pass."""
    seen: list[tuple[Tensor, Tensor]] = []
    with module.register_forward_hook(lambda _, inputs, output: seen.append((inputs[0], output))):
        yield seen
