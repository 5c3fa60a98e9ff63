"""Methods by name: a network, and whatever it does differently in training. Importing this loads no torch."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from fakeline import models

from ..core.errors import InputError
from ..core.plugins import load_plugin, plugin_entry
from ..shards.columns import SCENE, VIEWS

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor, nn

CLASSIFIER_HOOKS = ("transform", "augment", "loss", "real_only")
REDUCED_PROFILES = ("quick", "demo")


class Face(NamedTuple):
    """One training sample, as a method's `transform` sees it."""

    image: np.ndarray  # S×S×3 uint8 RGB, as stored
    label: float  # 0 for real and 1 for fake
    landmarks: np.ndarray  # 5×2 float32 x and y in the image: the eyes, the nose and the mouth's corners


@dataclass(frozen=True, kw_only=True)
class Method:
    """A detector. Only `network` is required. docs/extending.md describes each field."""

    network: Callable[..., nn.Module]  # builds it from its options, and from `pretrained` if it takes that
    view: str | None = None  # "224", "320" or "scene". None takes the crops of the table's protocol
    miniature: Mapping[str, Any] = field(default_factory=dict)  # its options under the demo profile

    recipe: Mapping[str, Any] = field(default_factory=dict)  # fields that replace the protocol's
    reduced_recipes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # changes, by profile
    real_only: bool = False  # train on real faces alone
    transform: Callable[[Face, np.random.Generator], tuple[np.ndarray, float]] | None = None
    augment: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None
    loss: Callable[[Any, Tensor, Tensor], Tensor | Mapping[str, Tensor]] | None = None
    trainable: Callable[[Any], Iterable[nn.Parameter]] | None = None

    def __post_init__(self) -> None:
        if self.view is not None:
            object.__setattr__(self, "view", str(self.view))
        if self.view not in (None, *VIEWS):
            raise InputError(f"`view` is {self.view}. Choose one of {', '.join(VIEWS)}.")
        if self.finds_boxes and (given := [hook for hook in CLASSIFIER_HOOKS if getattr(self, hook)]):
            raise InputError(f"`{given[0]}` would be ignored: it is for classifiers, and the view is scene.")
        if self.real_only and not (self.transform or self.augment or self.loss):
            raise InputError("With `real_only`, a method needs a transform, augment or loss to learn from.")
        for profile in self.reduced_recipes.keys() - REDUCED_PROFILES:
            raise InputError(f"`reduced_recipes` names {profile}. Its keys are quick and demo.")

    @property
    def finds_boxes(self) -> bool:
        return self.view == SCENE

    @property
    def takes_pretrained(self) -> bool:
        return "pretrained" in inspect.signature(self.network).parameters

    def recipe_under(self, profile: str) -> dict[str, Any]:
        return {**self.recipe, **self.reduced_recipes.get(profile, {})}


def find_method(name: str) -> Method:
    """Look a name up among the plug-ins, then the built-in networks, then timm's classifiers.

    A timm name is checked only when the network is built.
    """
    return load_plugin(name, Method) or Method(
        network=partial(models.create, name),
        view=SCENE if models.view(name) == SCENE else None,
        miniature=models.miniature(name),
    )


def is_timm(name: str) -> bool:
    return name not in models.names() and not plugin_entry(name)


def code_entry(name: str) -> str:
    """Return the file or folder that holds this method's own code."""
    return plugin_entry(name) or models.code_entry(name)


def create_network(name: str, pretrained: Any = False, **options: Any) -> nn.Module:
    """Build a method's untrained network. Raises ValueError or TypeError for a bad option."""
    method = find_method(name)
    given = {"pretrained": pretrained} if pretrained or method.takes_pretrained else {}
    network = method.network(**given, **options)
    if entry := plugin_entry(name):
        from fakeline.models.common.precision import keep_logits_in_float32

        _check_network(entry, method, network)
        keep_logits_in_float32(network)
    return network


def _check_network(entry: str, method: Method, network: object) -> None:
    from torch import nn

    if not isinstance(network, nn.Module):
        raise InputError(f"{entry}: `network` must build a torch.nn.Module, not {type(network).__name__}.")
    if method.finds_boxes:
        for needed in ("detect", "loss"):
            if not hasattr(network, needed):
                raise InputError(f"{entry}: a network with the view scene needs the method `{needed}`.")
    elif hasattr(network, "detect"):
        raise InputError(f'{entry}: the network has `detect`, as box detectors do. Give METHOD view="scene".')
    elif hasattr(network, "loss") and not method.loss:
        raise InputError(
            f"{entry}: the network has `loss`, which would be ignored. "
            f"Give METHOD `loss={type(network).__name__}.loss`, or remove it."
        )
