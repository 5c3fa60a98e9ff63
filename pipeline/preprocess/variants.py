"""The jobs that make one variant of a dataset: cropping its videos, or degrading its crops."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..core.errors import RETRYABLE_FAILURE, InputError
from ..core.files import digest, link
from ..core.memo import Memo
from ..core.notes import first_few
from ..core.workers import Pool
from ..shards.faults import ask_for_retry
from ..shards.index import SHARDS, ShardIndex
from ..shards.space import estimate_bytes
from ..shards.spool import Job
from ..shards.store import PULLED, CropStore
from ..store.first_keys import degrade_codes
from .crop import CropJob, CropSettings
from .degradations.kinds import code_of
from .degrade import DegradeJob
from .proposal import sources_of
from .recipe import crop_recipes, recipe_in_use

# The catalog's columns that a shard folder's videos.parquet repeats.
LISTED = [
    "id", "path", "member", "label", "method", "group", "original",
    "split", "quality", "mask", "hash", "bytes", "crf",
]  # fmt: skip


@dataclass(frozen=True)
class VariantJobs:
    dataset: str
    variant: str
    videos: pd.DataFrame  # a row for each job
    jobs: Sequence[Job]
    crop_store: CropStore
    excluded: pd.DataFrame | None = None  # videos that have no crops to degrade

    def run(self, store: Path, out: Path, pool: Pool) -> ShardIndex:
        """Do the jobs that are not stored yet, and link the parts of all of them into `out`."""
        results, crops = self.crop_store.complete(self.jobs, f"{self.dataset} {self.variant}", pool)
        shards = ShardIndex.join(self._with_keys(self.videos[LISTED]), results, crops)
        self._note_failures(shards.videos, results["key"][results["status"] == "missing"], store, out)
        for part in set(results["part"]) - {""}:  # also parts without crops, which record the excluded videos
            link(self.crop_store.folder / part, out / SHARDS / part)
        if self.excluded is not None:
            shards.videos = pd.concat([shards.videos, self.excluded]).sort_values("id")
        return shards

    def preview(self) -> pd.DataFrame:
        """Return the videos with each one's `key`, its `folder` in the store, and whether it is `todo`."""
        videos, statuses = self._with_keys(self.videos), self.crop_store.statuses()
        videos = videos.assign(
            folder=str(self.crop_store.folder),
            expected=np.array([job.expected_bytes for job in self.jobs], np.int64),
            todo=~videos["key"].isin(list(statuses)) & (videos["bytes"] > 0),
            status=[statuses.get(key, "ok") for key in videos["key"]],
            held=videos["key"].isin(list(self.crop_store.held())),  # if only by an earlier release
            crops=videos["chosen"],
            needs_video=self.excluded is None,
        )
        return (
            videos
            if self.excluded is None
            else pd.concat([videos, self.excluded.assign(needs_video=False, todo=False, held=True)])
        )

    def _with_keys(self, videos: pd.DataFrame) -> pd.DataFrame:
        keys = pd.Series([job.key for job in self.jobs], videos.index, "str")
        return videos.assign(variant=self.variant, key=keys)

    def _note_failures(self, videos: pd.DataFrame, gone: pd.Series, store: Path, out: Path) -> None:
        """Record failed videos for a retry.

        Raises InputError for a missing video, unless it failed before.
        """
        failed = videos[videos["status"] == RETRYABLE_FAILURE]
        needed = failed[failed["key"].isin(gone) & ~failed["key"].isin(failed_before(store).values.keys())]
        if len(needed):
            raise InputError(
                f"{self.dataset}: cropping needs videos that are not there ({len(needed):,}): "
                f"{first_few(needed['path'].tolist())}. Is their disk mounted? The finished videos are kept."
            )
        if len(failed):
            ask_for_retry(store, self.dataset)
            failed_before(out).update(dict.fromkeys(failed["key"], True))


@dataclass(frozen=True)
class VariantPlanner:
    """Gives each video its job, and finds the folder of the store that the jobs belong in."""

    dataset: str
    store: Path

    def crop(
        self, variant: str, videos: pd.DataFrame, root: Path, settings: CropSettings, scene_splits: list[str]
    ) -> VariantJobs:
        """Plan the cropping of `videos`: catalog rows plus `crf` (to re-encode at) and `chosen` (frame
        count).

        Whole frames are large, so they are kept only for the videos of `scene_splits`.
        """
        without_scenes = replace(settings, scenes=0)

        def jobs_of(recipe: object) -> Iterator[Job]:
            for video, source in zip(videos.itertuples(), sources_of(videos, root), strict=True):
                crf = None if pd.isna(video.crf) else int(video.crf)
                own = settings if video.split in scene_splits else without_scenes
                key = digest(video.hash or video.id, recipe, crf, own.scenes, *own.key_for(source.kind))
                expected = estimate_bytes(video.chosen, own.scenes)
                yield CropJob(key, video.bytes + 1, source, own, crf, expected, video.hash)

        return self._plan(variant, videos, crop_recipes(without_scenes), jobs_of)

    def degrade(
        self,
        variant: str,
        videos: pd.DataFrame,
        parts: Mapping[str, Path],
        kind: str,
        amount: float,
        seed: int,
    ) -> VariantJobs:
        """Plan the degrading of `videos`, rows of the hq variant. `parts` maps their keys to their shards."""
        usable = videos[videos["status"] == "ok"]

        def jobs_of(recipe: object) -> Iterator[Job]:
            for key, crops in zip(usable["key"], usable["crops"], strict=True):
                expected = estimate_bytes(crops)
                yield DegradeJob(digest(key, recipe), crops, parts[key], key, kind, amount, seed, expected)

        recipes = [[kind, amount, seed, *code] for code in degrade_codes(code_of(kind))]
        excluded = videos[videos["status"] != "ok"].assign(variant=variant)
        return replace(self._plan(variant, usable, recipes, jobs_of), excluded=excluded)

    def _plan(
        self,
        variant: str,
        videos: pd.DataFrame,
        recipes: Sequence[object],
        jobs_of: Callable[[object], Iterator[Job]],
    ) -> VariantJobs:
        crops = self.store / "crops" / self.dataset

        def store_of(recipe: object) -> CropStore:
            return CropStore(crops / digest(recipe) / SHARDS, pulled=crops / PULLED / SHARDS)

        recipe = recipe_in_use(recipes, store_of, lambda each: (job.key for job in jobs_of(each)))
        return VariantJobs(self.dataset, variant, videos, list(jobs_of(recipe)), store_of(recipe))


def failed_before(folder: Path) -> Memo:
    """Return the memo of failed videos' keys, in a stage's output or in the store that adopts it."""
    return Memo(folder / "failed.jsonl")
