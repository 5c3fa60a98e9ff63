"""The workspace's paths and datasets.

Paths stay out of the plans, so that moving a dataset or the workspace reruns nothing.
"""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..core.errors import InputError
from ..core.files import digest
from ..core.notes import suggest
from ..datasets.registry import BUILT_IN, find_dataset, is_layout
from ..datasets.source import DatasetSource
from ..faces.choice import DetectorChoice
from ..protocols.papers import PAPER_DATASETS, find_protocol
from ..protocols.profiles import PROFILES
from ..store.first_keys import demo_code
from ..store.place import store_of
from .settings import Settings, Variant

C40 = Variant(kind="x264", amount=40)


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    # The original checkout, even when an experiment runs in a temporary copy.
    home: Path = field(default_factory=lambda: Path(os.environ.get("DVC_ROOT", ".")).absolute())

    @cached_property
    def store(self) -> Path:
        return store_of(self.home)

    def path(self, written: str) -> Path:
        return self.home / Path(written).expanduser()

    @property
    def synthetic(self) -> bool:
        return not self.settings.roots

    @cached_property
    def profile(self) -> str:
        profile = self.settings.profile or ("demo" if self.synthetic else "quick")
        if self.synthetic and profile != "demo":
            raise InputError(f"params.yaml: the profile {profile} needs a dataset. Set one under datasets.")
        return profile

    @cached_property
    def train_on(self) -> list[str]:
        """The datasets that every protocol trains on. Empty if each trains on its own."""
        settings, roots = self.settings, self.settings.roots
        if settings.train_on == ["papers"]:
            return []
        names = list(dict.fromkeys(map(settings.listed_as, settings.train_on)))
        for name in names:
            if name not in settings.datasets:
                advice = suggest(name, ["papers", *settings.datasets])
                raise InputError(f"params.yaml: train_on names {name}, which is not under datasets. {advice}")
            if name not in roots and not (self.synthetic and _has_demo(name)):
                raise InputError(f"params.yaml: train_on names {name}, but datasets.{name} is empty.")
        if names or any(name.lower() in PAPER_DATASETS for name in roots or settings.datasets):
            return names
        if len(roots) > 1:
            raise InputError(f"params.yaml: set train_on to one or more of {', '.join(roots)}.")
        return list(roots) or [name for name in settings.datasets if _has_demo(name)]

    def training_data(self, protocol: str) -> list[str]:
        declared = find_protocol(protocol)
        names = [self.settings.listed_as(name) for name in declared.datasets]
        present = [name for name in names if name in self.roots]
        if self.train_on or not declared.pooled:
            return self.train_on or names
        return [name for name in present if self.has_variant(name, "hq")] or present or names[:1]

    def has_variant(self, dataset: str, variant: str) -> bool:
        """Whether a dataset that is set can give this variant. From c40 alone, only c40 itself can be had."""
        return not self.sources[dataset].only_c40 or self.settings.variants.get(variant) == C40

    @cached_property
    def roots(self) -> dict[str, Path]:
        """The root of each dataset in use. If no path is set they are synthetic, written by `catalog`."""
        if not self.synthetic:
            names = sorted(self.settings.roots, key=_built_in_first)
            return {name: self.path(self.settings.roots[name]) for name in names}
        listed = sorted(filter(_has_demo, self.settings.datasets), key=_built_in_first)
        if not listed:
            raise InputError("params.yaml: no dataset has a path. Set one, or list `ffpp:` for the demo.")
        papers = [name for name in listed if name.lower() in PAPER_DATASETS and not self._without_papers]
        return {name: self.demo_folder / name.lower() for name in listed if name in (*papers, *self.train_on)}

    @cached_property
    def sources(self) -> dict[str, DatasetSource]:
        return {name: self._source(name) for name in self.roots}

    def title(self, dataset: str) -> str:
        """Return a dataset's title, even if the dataset is not set."""
        if dataset in self.roots:
            return self.sources[dataset].title
        return find_dataset(dataset.lower()).title if dataset.lower() in BUILT_IN else dataset

    def short_title(self, dataset: str) -> str:
        declared = is_layout(dataset.lower()) and find_dataset(dataset.lower()).short_title
        return declared or self.title(dataset)

    @cached_property
    def from_shards(self) -> list[str]:
        """The real datasets whose videos are not on this machine."""
        return [] if self.synthetic else [name for name, source in self.sources.items() if source.from_shards]

    @property
    def shards_notice(self) -> str:
        names = ", ".join(self.from_shards)
        return names and f"Working from the stored shards of {names}, whose videos are not on this machine."

    @cached_property
    def demo_folder(self) -> Path:
        kind = "own" if self._without_papers else "papers"
        return self.store / "demo" / digest(self.settings.demo.given(), kind, demo_code())

    @property
    def face_detector(self) -> DetectorChoice:
        faces = self.settings.faces
        name = faces.detector or PROFILES[self.profile].detector
        file = self.path(faces.weights) if faces.weights else None
        known: dict[str | None, str] = {}
        for dataset in self.from_shards if file and not file.exists() else ():
            known |= self.sources[dataset].saved.about.get("face_weights", {})
        return DetectorChoice(name, file, self.settings.hardware.device, known.get(faces.weights, ""))

    def faults(self, work: str) -> str:
        """Return a token that changes whenever a stage leaves files to retry, so that DVC reruns it."""
        token = self.store / "retry" / work
        return token.read_text() if token.exists() else ""

    @property
    def jobs(self) -> int:
        return self.settings.hardware.jobs or -1

    @property
    def _without_papers(self) -> bool:
        return bool(self.train_on) and not any(name.lower() in PAPER_DATASETS for name in self.train_on)

    def _source(self, name: str) -> DatasetSource:
        entry, splits = self.settings.datasets[name], self.settings.splits
        options = {} if self.synthetic else dict(entry.model_extra or {})
        files = (
            None if self.synthetic else options.get("splits", (splits.model_extra or {}).get(name.lower()))
        )
        if files:
            options["splits"] = self.path(files)
        written = {
            "root": self.demo_folder.name if self.synthetic else entry.path,
            "synthetic": self.synthetic,
            "splits": splits.common() | {"files": files},
        }
        layout = None if self.synthetic else entry.layout
        ffpp_splits = (splits.model_extra or {}).get("ffpp")
        ffpp = (
            self.roots.get(self.settings.listed_as("ffpp")),
            self.path(ffpp_splits) if ffpp_splits else None,
        )
        return DatasetSource(name, self.roots[name], self.store, written, options, layout, ffpp)


def _has_demo(name: str) -> bool:
    return name.lower() in BUILT_IN and find_dataset(name.lower()).demo_methods is not None


def _built_in_first(name: str) -> int:
    """Sort key for datasets in tables: the built-in ones first, then the others in params.yaml's order."""
    return BUILT_IN.index(name.lower()) if name.lower() in BUILT_IN else len(BUILT_IN)
