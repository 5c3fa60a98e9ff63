"""Finished videos by key, so that no video is worked on twice."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from filelock import Timeout

from ..core.console import progress, say
from ..core.errors import RETRYABLE_FAILURE, DamageError
from ..core.files import sweep
from ..core.workers import Pool, WorkerFailure
from ..faces.subjects import is_doubtful
from ..store.locks import file_lock
from ..store.steps import exclusions_version
from .columns import LANDMARKS
from .damage import Parts
from .packing import CONTENTS, pack, read_contents, unnest
from .part import read_attribute
from .space import require_space
from .spool import Job, VideoResult, check_spool, run_job

PART_BYTES = 2**30
PULLED = "pulled"  # the folder for pulled parts, in place of a recipe's hash
SECOND_LOOK = 2  # the version of the exclusions from which turned and dark faces are looked at again


class Packed(NamedTuple):
    part: Path
    status: str
    outdated: bool  # this release may do better with the video


class CropStore:
    """A folder of immutable parts, and of the spools that will go into the next part.

    Parts that came with `dvc pull` wait in the folder `pulled` until a job asks for one of their videos.
    """

    def __init__(self, folder: Path, part_bytes: int = PART_BYTES, pulled: Path | None = None) -> None:
        self.folder = folder
        self.part_bytes = part_bytes
        self.pulled = pulled if pulled and pulled.exists() else None
        self.spools = folder / ".spools"

    def complete(self, jobs: Iterable[Job], title: str, pool: Pool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Run the jobs that are not finished. Returns their videos, each with its `part`, and their crops."""
        by_key = {job.key: job for job in jobs}
        with self.alone():
            parts = Parts(self.folder)
            self._take_pulled(by_key, parts)
            for error in parts.damaged(quick=True):
                say(f"{error.finding} {parts.set_aside(error.path)}")
            held = _packed(parts)
            packed = {key for key, video in held.items() if not video.outdated}
            # Long videos go first, so that no worker is left with one at the end.
            todo = sorted(
                (job for job in by_key.values() if job.key not in packed), key=lambda j: (-j.work, j.key)
            )
            spooled = self._spooled(packed)
            fresh = [job for job in todo if job.key not in spooled]
            require_space(self.folder, sum(job.expected_bytes for job in fresh))
            try:
                faults = self._run_and_pack(todo, fresh, title, pool, parts)
            finally:
                sweep(self.spools)  # of workers that crashed or were stopped
            if todo:
                held = _packed(parts)
            # Without the video, as in a clone, an earlier release's result stands.
            faults = {
                key: fault for key, fault in faults.items() if fault.status != "missing" or key not in held
            }
            return _collect({key: held[key].part for key in by_key.keys() - faults}, faults)

    def statuses(self) -> dict[str, str]:
        """Return the status of each finished video, by key. Changes nothing."""
        spooled = {spool.name: "ok" for spool in self.spools.glob("[!.]*")}
        return spooled | {key: status for key, (_, status, outdated) in self._all().items() if not outdated}

    def held(self) -> set[str]:
        """Return the keys of the finished videos, and of those that this release would try again."""
        return {spool.name for spool in self.spools.glob("[!.]*")} | self._all().keys()

    def _all(self) -> dict[str, Packed]:
        return _packed([*Parts(self.folder), *(Parts(self.pulled) if self.pulled else ())])

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Lock the folder against other runs. Every change to the folder must hold this lock."""
        self.spools.mkdir(parents=True, exist_ok=True)
        lock = file_lock(self.folder / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say(f"Waiting for another run that writes to {self.folder}.")
            lock.acquire()
        try:
            sweep(self.folder)
            sweep(self.spools)
            yield
        finally:
            lock.release()

    def _take_pulled(self, keys: Iterable[str], parts: Parts) -> None:
        if self.pulled:
            with CropStore(self.pulled).alone():
                waiting = _packed(pulled := Parts(self.pulled))
                own = _packed(parts)
                better = (key for key in waiting.keys() & keys if _is_better(waiting[key], own.get(key)))
                for part in {waiting[key].part for key in better}:
                    parts.take(part, pulled)

    def _spooled(self, packed: Collection[str]) -> set[str]:
        """Return the keys of the intact spools from earlier runs. Damaged or packed ones are deleted."""
        for spool in list(self.spools.glob("[!.]*")):
            try:
                if spool.name in packed:
                    spool.unlink()
                else:
                    check_spool(spool)
            except DamageError as error:
                say(f"{error.finding} Its video is cropped again.")
                spool.unlink()
        return {spool.name for spool in self.spools.iterdir()}

    def _run_and_pack(
        self, jobs: list[Job], fresh: list[Job], title: str, pool: Pool, parts: Parts
    ) -> dict[str, VideoResult]:
        """Run the `fresh` jobs, pack the spools of all `jobs`, and return the failures by key.

        Parts follow the order of `jobs`, so they are the same for any number of workers.
        """
        waiting, running = deque(job.key for job in jobs), {job.key for job in fresh}
        faults: dict[str, VideoResult] = {}
        batch: list[Path] = []
        size, edition = 0, parts.edition + (Parts(self.pulled).edition if self.pulled else "")
        with (
            progress(f"{title}: {len(fresh):,} videos", sum(job.work for job in fresh)) as advance,
            closing(pool.run([partial(run_job, job, self.spools / job.key) for job in fresh])) as results,
        ):
            while waiting:
                while waiting[0] in running:
                    position, fault = next(results)
                    job = fresh[position]
                    running.remove(job.key)
                    advance(job.work)
                    if fault:
                        faults[job.key] = (
                            VideoResult(RETRYABLE_FAILURE, fault.reason)
                            if isinstance(fault, WorkerFailure)
                            else fault
                        )
                if (key := waiting.popleft()) not in faults:
                    batch.append(self.spools / key)
                    size += batch[-1].stat().st_size
                if batch and (size >= self.part_bytes or not waiting):
                    parts.trust(pack(batch, self.folder, edition))
                    batch, size = [], 0
            deque(results, maxlen=0)  # lets joblib finish
        return faults


def _packed(parts: Iterable[Path]) -> dict[str, Packed]:
    """Return each packed video's part and status, by key.

    Videos that an earlier release excluded are outdated, and so tried again, if this release can use more.
    """
    found: dict[str, Packed] = {}
    for part in parts:
        with suppress(DamageError):  # its videos are cropped again
            videos = read_contents(part, ["key", "status"]).to_pydict()
            version = int(read_attribute(part, "exclusions") or 1)
            doubtful = _doubtful(part) if version < SECOND_LOOK <= exclusions_version() else set()
            for key, status in zip(videos["key"], videos["status"], strict=True):
                outdated = key in doubtful or (status != "ok" and version < exclusions_version())
                if _is_better(video := Packed(part, status, outdated), found.get(key)):
                    found[key] = video
    return found


def _is_better(video: Packed, other: Packed | None) -> bool:
    return other is None or (other.outdated and not video.outdated)


def _doubtful(part: Path) -> set[str]:
    """Return the keys of the videos whose subject would now get a second look."""
    crops = unnest(read_contents(part), part.name)[1].query("subject")
    scores, landmarks = crops["score"].to_numpy(float), crops[list(LANDMARKS)].to_numpy(float)
    by_key = crops.groupby("key").indices
    return {
        str(key) for key, at in by_key.items() if is_doubtful(scores[at], landmarks[at].reshape(-1, 5, 2))
    }


def _collect(homes: dict[str, Path], faults: dict[str, VideoResult]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables of videos and crops. `homes` picks each video's part, as several may hold it."""
    failed = pa.Table.from_pylist([{"key": key, **vars(fault)} for key, fault in faults.items()], CONTENTS)
    by_part = defaultdict(list)
    for key, part in homes.items():
        by_part[part].append(key)
    tables = [unnest(failed, "")]
    for part, keys in sorted(by_part.items()):
        videos, crops = unnest(read_contents(part), part.name)
        tables.append((videos[videos["key"].isin(keys)], crops[crops["key"].isin(keys)]))
    videos, crops = (pd.concat(column, ignore_index=True) for column in zip(*tables, strict=True))
    return videos, crops
