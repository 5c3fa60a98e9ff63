"""How a protocol is declared: the data, frames and recipe that a table's rows are trained with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import InputError
from ..core.section import Section
from ..engine.methods import REDUCED_PROFILES
from ..shards.columns import SCENE, VIEWS
from .tables import CellSpec, TableContext, TableOrFigure

Values = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The data, frames and recipe to train with. docs/extending.md describes each field."""

    title: str
    datasets: Sequence[str]  # to train on, unless `train_on` names others
    recipe: Values  # under the paper profile
    reduced_recipes: Mapping[str, Values] = field(default_factory=dict)  # changes, by profile
    view: str = "224"  # which stored images the networks read, unless a method asks for others
    frames: Values = field(default_factory=dict)  # how many frames are drawn
    reduced_frames: Mapping[str, Values] = field(default_factory=dict)  # changes, by profile
    sampling: Mapping[str, Values] = field(default_factory=dict)  # further fields of SamplingRule, by split
    pooled: bool = False  # train on whichever of the datasets are set, without needing them all

    def __post_init__(self) -> None:
        object.__setattr__(self, "view", str(self.view))
        if self.view not in VIEWS:
            raise InputError(f"`view` is {self.view}. Choose one of {', '.join(VIEWS)}.")
        if isinstance(self.datasets, str) or not self.datasets:
            raise InputError('`datasets` must be a list of names, such as ["ffpp"].')
        for profile in {*self.reduced_recipes, *self.reduced_frames}.difference(REDUCED_PROFILES):
            raise InputError(f"{profile} is not a reduced profile. Those are quick and demo.")
        for split in self.sampling.keys() - {"train", "val", "test"}:
            raise InputError(f"`sampling` names {split}. Its keys are train, val and test.")

    @property
    def finds_boxes(self) -> bool:
        return self.view == SCENE

    def recipe_under(self, profile: str) -> dict[str, Any]:
        return {**self.recipe, **self.reduced_recipes.get(profile, {})}

    def frames_under(self, profile: str) -> dict[str, Any]:
        return {**self.frames, **self.reduced_frames.get(profile, {})}


@dataclass(frozen=True, kw_only=True)
class Paper(Protocol):
    """A paper's protocol, which comes with a detector of the same name, and with tables and figures."""

    section: str  # the section of params.yaml with the detector's options
    # Options that a table varies default to their published values, so that such a row reuses the plain run.
    options: type[Section]
    declare: Callable[[TableContext], dict[str, TableOrFigure]]
    # Other networks in the paper's tables, each with the options that it inherits from the paper's detector.
    baselines: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Changes to the recipe of one run, given its cell, its model and the profile.
    adjust_recipe: Callable[[CellSpec, str, str], Values] = lambda spec, model, profile: {}
