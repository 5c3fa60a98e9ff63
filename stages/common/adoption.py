"""Adding the stages' outputs to the store when it lacks them, as after `dvc pull`, so no work is redone."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from filelock import Timeout

from fakeline.pipeline.core.files import link, read_json, write_text
from fakeline.pipeline.core.memo import Memo
from fakeline.pipeline.datasets.catalog import Catalog
from fakeline.pipeline.datasets.saved import SavedCatalog
from fakeline.pipeline.engine.runs.scoring import STEM
from fakeline.pipeline.engine.runs.specs import PROVENANCE
from fakeline.pipeline.shards.damage import DAMAGED
from fakeline.pipeline.shards.index import SHARDS
from fakeline.pipeline.shards.store import PULLED
from fakeline.pipeline.store.dvc_lock import DvcLock, md5_of
from fakeline.pipeline.store.entry import StoreEntry

WITH_PARTS = ("align", "degrade", "shard")
SCORE_SUFFIXES = (".parquet", ".boxes.parquet", ".npz", ".json")


def adopt_outputs(folder: Path, store: Path) -> None:
    """Add the outputs in `folder`, a workspace or an experiment's copy of it, to the store."""
    adoption = Adoption(folder, store)
    for adopt in (adoption.catalogs, adoption.memos, adoption.parts, adoption.runs, adoption.scores):
        with suppress(FileNotFoundError):  # a stage is running, and has just cleared its output
            adopt()


class Adoption:
    """Adds outputs to the store, provided that they match their hashes in dvc.lock.

    Shard parts are not hashed here, since they are large and have checksums of their own.
    """

    def __init__(self, folder: Path, store: Path) -> None:
        self.folder, self.cache, self.store = folder, folder / "cache", store

    def catalogs(self) -> None:
        listed = self.cache / "catalog" / "sources.json"
        sources = read_json(listed) if self._intact([listed]) else {}
        for file in self.cache.glob("catalog/*/videos.parquet"):
            name = file.parent.name
            # Release 0.2.0 wrote no sources.json. Its catalog still shows which videos there were.
            about = sources.get(name, {"root": "", "synthetic": False})
            saved = SavedCatalog.of(self.store, name, about["root"])
            seen_here = saved.about.get("base") or (not about["root"] and saved.folder.parent.exists())
            if not seen_here and self._intact([file, file.with_name("notes.txt")]):
                saved.keep(Catalog.read(file.parent), about | {"base": ""})
                for work, token in about.get("retry", {}).items():
                    if token and not (self.store / "retry" / work).exists():
                        write_text(self.store / "retry" / work, token)

    def memos(self) -> None:
        stored = cache(lambda name: Memo(self.store / name))  # the datasets share each memo file
        for stage in ("frames", *WITH_PARTS):
            for file in self.cache.glob(f"{stage}/*/*.jsonl"):
                known, values = stored(file.name), Memo(file).values
                if not values.keys() <= known.values.keys() and self._intact([file]):
                    known.update(values)

    def parts(self) -> None:
        for dataset in {path.name for stage in WITH_PARTS for path in self.cache.glob(f"{stage}/*")}:
            crops = self.store / "crops" / dataset
            held = {part.name for place in ("", DAMAGED) for part in crops.glob(f"*/{SHARDS}/{place}/*.h5")}
            for stage in WITH_PARTS:
                for part in self.cache.glob(f"{stage}/{dataset}/{SHARDS}/part-*.h5"):
                    if part.name not in held:
                        link(part, crops / PULLED / SHARDS / part.name, independent=True)
                        held.add(part.name)

    def runs(self) -> None:
        for provenance in self.cache.glob(f"train/*/*/{PROVENANCE}"):
            entry = StoreEntry(self.store / "runs" / _read_provenance(provenance).get("key", ""))
            if not entry.sealed:
                files = {file: file.name for file in self._recorded_beside(provenance) if file != provenance}
                self._fill(entry, provenance, files)

    def scores(self) -> None:
        for provenance in self.cache.glob(f"evaluate/*/*/{PROVENANCE}"):
            for name, about in _read_provenance(provenance).items():
                if "key" in about and not (entry := StoreEntry(self.store / "scores" / about["key"])).sealed:
                    names = {provenance.with_name(name + suffix): STEM + suffix for suffix in SCORE_SUFFIXES}
                    self._fill(entry, provenance, {f: n for f, n in names.items() if f in self._recorded})

    def _fill(self, entry: StoreEntry, provenance: Path, files: dict[Path, str]) -> None:
        if files and self._intact([provenance, *files]):
            with suppress(Timeout), entry.held(wait=False):  # skip it if another process is writing it
                for file in entry.files:
                    file.unlink()
                for file, name in files.items():
                    link(file, entry.folder / name, independent=True)
                entry.seal()

    def _recorded_beside(self, file: Path) -> list[Path]:
        return [path for path in self._recorded if path.parent == file.parent]

    def _intact(self, files: Iterable[Path]) -> bool:
        return all(file.is_file() and md5_of(file) == self._recorded.get(file) for file in files)

    @cached_property
    def _recorded(self) -> dict[Path, str]:
        return {self.folder / path: md5 for path, md5 in DvcLock.read(self.folder).all_files().items()}


def _read_provenance(file: Path) -> dict:
    try:
        return read_json(file)
    except ValueError:  # reporting damage is left to `fakeline verify`
        return {}
