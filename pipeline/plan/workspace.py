"""Where things are. Paths stay out of the plans, so that moving a dataset or the workspace redoes nothing."""

import os
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..datasets import NAMES
from ..datasets.source import DatasetSource
from ..core.errors import InputError
from ..faces.choice import DetectorChoice
from ..core.files import digest
from ..protocols.tables import FFPP_METHODS, TableContext, is_score_file
from ..store.first_keys import demo_code
from ..store.place import store_of
from ..protocols.profiles import PROFILES
from .settings import Settings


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
    def train_on(self) -> str:
        roots = self.settings.roots
        if self.settings.train_on == "own" and roots and "own" not in roots:
            raise InputError("params.yaml: train_on is own, but datasets.own is empty.")
        return self.settings.train_on or ("own" if list(roots) == ["own"] else "papers")

    @cached_property
    def roots(self) -> dict[str, Path]:
        """Each dataset that is present. With none set they are synthetic, and `catalog` writes them."""
        if not self.synthetic:
            return {name: self.path(root) for name, root in self.settings.roots.items()}
        names = [name for name in NAMES if (name == "own") == (self.train_on == "own")]
        return {name: self.demo_folder / name for name in names}

    @cached_property
    def sources(self) -> dict[str, DatasetSource]:
        sources, splits = {}, self.settings.splits
        for name, root in self.roots.items():
            files = splits.ffpp if name == "ffpp" and not self.synthetic else None
            written = {
                "root": self.demo_folder.name if self.synthetic else self.settings.roots[name],
                "synthetic": self.synthetic,
                "splits": splits.shares | {"files": files},
            }
            options = {"splits": self.path(files)} if files else {}
            sources[name] = DatasetSource(name, root, self.store, written, options)
        return sources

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
        return self.store / "demo" / digest(self.settings.demo.given(), self.train_on, demo_code())

    @property
    def face_detector(self) -> DetectorChoice:
        faces = self.settings.faces
        name = faces.detector or PROFILES[self.profile].detector
        file = self.path(faces.weights) if faces.weights else None
        known: dict[str | None, str] = {}
        for dataset in self.from_shards if file and not file.exists() else ():
            known |= self.sources[dataset].saved.about.get("face_weights", {})
        return DetectorChoice(name, file, self.settings.hardware.device, known.get(faces.weights, ""))

    @cached_property
    def context(self) -> TableContext:
        own = self.train_on == "own"
        return TableContext(
            own,
            list(self.roots),
            self._own_methods() if own else FFPP_METHODS,
            list(self.settings.variants),
            {},
        )

    @property
    def compared(self) -> list[str]:
        """The networks that `compare` names."""
        return [name for name in self.settings.compare if not is_score_file(name)]

    def _own_methods(self) -> dict[str, str]:
        """The commonest, as many as FaceForensics++ has. Fakes without named methods count as one."""
        if self.synthetic:
            from ..demo.forgeries import METHODS

            return {method: method for method in sorted(METHODS)}
        from ..datasets.own import read_ungrouped

        if "own" in self.from_shards:
            methods = self.sources["own"].catalog().videos["method"].tolist()
        else:
            methods = [video.method for video in read_ungrouped(self.roots["own"])[0]]
        counts = Counter(sorted(filter(None, methods)))
        return {method: method for method, _ in sorted(counts.most_common(len(FFPP_METHODS)))} or {"Fake": ""}

    def faults(self, work: str) -> str:
        """Changes whenever a stage leaves files to try again, so that DVC runs it once more."""
        token = self.store / "retry" / work
        return token.read_text() if token.exists() else ""

    @property
    def jobs(self) -> int:
        return self.settings.hardware.jobs or -1
