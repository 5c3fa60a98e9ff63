"""Finding a planned run's folder in the store, and training it there."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from ...core.console import say
from ...core.errors import Diverged
from ...core.files import digest, link, read_json, write_json, write_text
from ...sampling.draw import missing_class, rows_digest
from ...shards.columns import CHECKSUMS, SCENE, SCENE_BOX
from ...store.edits import call_and_check_code
from ...store.entry import StoreEntry
from ...store.first_keys import first_identities
from ..data.samples import Samples
from ..devices.hardware import Hardware
from ..methods import find_method
from .images import images_of, rows_of
from .specs import NOT_TRAINED, PROVENANCE, RunSpec

DIVERGED = "diverged.txt"


@dataclass(frozen=True)
class TrainingJob:
    run: RunSpec
    cache: Path
    entry: StoreEntry
    data: dict[str, dict[str, Any]]  # the count and the hash of the rows of train and val
    lacks: str  # names a class that its train or val sample lacks, or is ""
    build: Callable[[], Any]  # builds the untrained network

    @classmethod
    def locate(cls, run: RunSpec, cache: Path, store: Path, build: Callable[[], Any]) -> Self:
        """Find the run's entry in the store.

        The key hashes pixels and targets, so cropping again to the same ones does not cause retraining.
        """
        seen = [CHECKSUMS[run.view], "label", *(SCENE_BOX if run.view == SCENE else ())]
        splits = {"train": rows_of(cache, run.train), "val": _validation(cache, run).rows}
        data = {split: {"rows": len(rows), "hash": rows_digest(rows[seen])} for split, rows in splits.items()}
        lacks = missing_class(splits["train"], "train", run.view == SCENE, run.train.rule.real_only)
        lacks = lacks or missing_class(splits["val"], "val")
        identities = [run.identity(), *first_identities(run.identity())]
        entries = [StoreEntry(store / "runs" / digest(identity, data)) for identity in identities]
        begun = [entry for entry in entries if entry.folder.exists()]
        return cls(run, cache, max(begun or entries, key=lambda entry: entry.sealed), data, lacks, build)

    @property
    def skip_reason(self) -> str:
        """Why it cannot be trained, or "" if it can."""
        return "its loss diverged" if (self.entry.folder / DIVERGED).exists() else self.lacks

    def do(self, hardware: Hardware) -> None:
        """Train the run, unless it is finished. Divergence is recorded, and does not stop other runs."""
        if self.entry.sealed or self.skip_reason:
            return
        try:
            if not (self.entry.folder / "run.json").exists():  # the trainer's last file
                self._train(hardware)
            self.entry.seal()
        except Diverged as error:
            write_text(self.entry.folder / DIVERGED, str(error))
            say(f"Error: {error} To try again, delete {self.entry.folder} and run `dvc repro --force`.")

    def _train(self, hardware: Hardware) -> None:
        from ..training.trainer import train

        run = self.run
        crops = read_json(self.cache / "shard" / next(iter(run.train.rules)) / "dataset.json")["crops"]
        about = run.identity() | {"name": run.name, "key": self.entry.folder.name, "crops": crops}
        training, val = images_of(self.cache, run.train, run.view), _validation(self.cache, run)
        train(
            # Check the code at build time, when all of it is loaded and nothing is stored yet.
            partial(call_and_check_code, self.build),
            run.recipe,
            training,
            val,
            self.entry.folder,
            seed=run.seed,
            about=about,
            hardware=hardware,
            method=find_method(run.model),
        )

    def publish(self, out: Path) -> None:
        """Link the finished run into `out`, or say there why there is none."""
        folder = out / self.run.name
        if not self.entry.sealed:
            write_text(folder / NOT_TRAINED, self.skip_reason or "not trained yet")
            return
        for file in self.entry.files:
            link(file, folder / file.name)
        write_json(folder / PROVENANCE, {"key": self.entry.folder.name} | self.data)


def _validation(cache: Path, run: RunSpec) -> Samples:
    """The faces that choose the checkpoint. The sample's others are scored only for video metrics."""
    samples = images_of(cache, run.val, run.view)
    return replace(samples, rows=samples.rows[samples.rows["subject"]].reset_index(drop=True))
