"""A catalogued dataset's variants: its videos cropped, compressed and cropped, or its crops degraded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..datasets.notes import some
from ..degradation.kinds import code_of
from ..errors import PASSING, InputError
from ..files import digest, link
from ..memo import Memo
from ..shards.dataset import SHARDS, Dataset
from ..shards.faults import ask_for_retry
from ..shards.space import estimate_bytes
from ..shards.spool import Job
from ..shards.store import PULLED, CropStore
from ..store.first_keys import degrade_codes
from ..workers import Pool
from .crop import CropJob, CropSettings
from .degrade import DegradeJob
from .proposal import sources_of
from .recipe import crop_recipes, recipe_in_use

LISTED = [
    "id",
    "path",
    "member",
    "label",
    "method",
    "group",
    "original",
    "split",
    "quality",
    "mask",
    "hash",
    "bytes",
    "crf",
]


@dataclass(frozen=True)
class VariantMaker:
    dataset: str
    store: Path
    out: Path  # gets links to the parts
    pool: Pool

    def crop(
        self, variant: str, videos: pd.DataFrame, root: Path, settings: CropSettings, scene_splits: list[str]
    ) -> Dataset:
        """`videos` are rows of the catalog, with the `crf` to re-encode each at, if any, and about how
        many frames will be `chosen`.

        Whole frames are large, and are kept only for the videos of `scene_splits`.
        """
        without_scenes = replace(settings, scenes=0)

        def jobs_of(recipe: object) -> Iterator[Job]:
            for video, source in zip(videos.itertuples(), sources_of(videos, root), strict=True):
                crf = None if pd.isna(video.crf) else int(video.crf)
                own = settings if video.split in scene_splits else without_scenes
                key = digest(video.hash or video.id, recipe, crf, own.scenes)
                expected = estimate_bytes(video.chosen, own.scenes)
                yield CropJob(key, video.bytes + 1, source, own, crf, expected, video.hash)

        return self._make(variant, videos, crop_recipes(without_scenes), jobs_of)

    def degrade(
        self,
        variant: str,
        videos: pd.DataFrame,
        hq: Dataset,
        folder: Path,
        kind: str,
        amount: float,
        seed: int,
    ) -> Dataset:
        """`videos` are rows of `hq.videos`, whose shards are in `folder`."""
        shards = hq.index.groupby("key")["shard"].first()
        usable = videos[videos["status"] == "ok"]

        def jobs_of(recipe: object) -> Iterator[Job]:
            for key, crops in zip(usable["key"], usable["crops"], strict=True):
                part, expected = folder / shards[key], estimate_bytes(crops)
                yield DegradeJob(digest(key, recipe), crops, part, key, kind, amount, seed, expected)

        recipes = [[kind, amount, seed, *code] for code in degrade_codes(code_of(kind))]
        degraded = self._make(variant, usable, recipes, jobs_of)
        excluded = videos[videos["status"] != "ok"].assign(variant=variant)
        return Dataset(pd.concat([degraded.videos, excluded]).sort_values("id"), degraded.index)

    def complete(self, variant: str, videos: pd.DataFrame, jobs: Sequence[Job], store: CropStore) -> Dataset:
        listed = videos[LISTED].assign(
            variant=variant, key=pd.Series([job.key for job in jobs], videos.index, "str")
        )
        outcomes, crops = store.complete(jobs, f"{self.dataset} {variant}", self.pool)
        dataset = Dataset.join(listed, outcomes, crops)
        self._note_failures(dataset.videos, gone=outcomes["key"][outcomes["status"] == "missing"])
        for part in set(outcomes["part"]) - {""}:  # also those without crops, which say what was excluded
            link(store.folder / part, self.out / SHARDS / part)
        return dataset

    def _make(
        self,
        variant: str,
        videos: pd.DataFrame,
        recipes: Sequence[object],
        jobs_of: Callable[[object], Iterator[Job]],
    ) -> Dataset:
        crops = self.store / "crops" / self.dataset

        def store_of(recipe: object) -> CropStore:
            return CropStore(crops / digest(recipe) / SHARDS, pulled=crops / PULLED / SHARDS)

        recipe = recipe_in_use(recipes, store_of, lambda each: (job.key for job in jobs_of(each)))
        return self.complete(variant, videos, list(jobs_of(recipe)), store_of(recipe))

    def _note_failures(self, videos: pd.DataFrame, gone: pd.Series) -> None:
        """A video that is gone stops the stage, unless it gave no crops when it was there."""
        failed, earlier = videos[videos["status"] == PASSING], failed_before(self.store)
        needed = failed[failed["key"].isin(gone) & ~failed["key"].isin(earlier.values.keys())]
        if len(needed):
            raise InputError(
                f"{self.dataset}: cropping needs videos that are not there ({len(needed):,}): "
                f"{some(needed['path'].tolist())}. Is their disk mounted? The finished videos are kept."
            )
        if len(failed):
            ask_for_retry(self.store, self.dataset)
            failed_before(self.out).update(dict.fromkeys(failed["key"], True))


def failed_before(folder: Path) -> Memo:
    """The keys of videos whose cropping failed, in a stage's output or in the store that adopts it."""
    return Memo(folder / "failed.jsonl")
