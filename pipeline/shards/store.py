"""Finished videos by key, so that no video is worked on twice."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout

from ..console import progress, say
from ..errors import PASSING, DamageError
from ..files import sweep
from ..workers import Lost, Pool
from .damage import Parts
from .packing import CONTENTS, pack, read_contents, unnest
from .space import require_space
from .spool import Job, Outcome, check_spool, run_job

PART_BYTES = 2**30


class CropStore:
    """A folder of parts that never change, and of the spools that wait for the next one."""

    def __init__(self, folder: Path, part_bytes: int = PART_BYTES) -> None:
        self.folder = folder
        self.part_bytes = part_bytes
        self.spools = folder / ".spools"

    def complete(self, jobs: Iterable[Job], title: str, pool: Pool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Run the jobs that are not finished. Returns all their videos and crops, by `key`."""
        by_key = {job.key: job for job in jobs}
        with self.alone():
            parts = Parts(self.folder)
            for error in parts.damaged(quick=True):
                say(f"{error.finding} {parts.set_aside(error.path)}")
            packed = {key for part in parts for key in read_contents(part, ["key"])["key"].to_pylist()}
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
            return _collect(parts, set(by_key), faults)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep other runs out. Whatever changes the folder holds this."""
        self.spools.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock")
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

    def _spooled(self, packed: set[str]) -> set[str]:
        """The keys that an earlier run left whole spools for."""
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
    ) -> dict[str, Outcome]:
        """Parts follow the order of `jobs`, so they are the same for any number of workers."""
        waiting, running = deque(job.key for job in jobs), {job.key for job in fresh}
        faults: dict[str, Outcome] = {}
        batch: list[Path] = []
        size = 0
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
                        faults[job.key] = Outcome(PASSING, fault.reason) if isinstance(fault, Lost) else fault
                if (key := waiting.popleft()) not in faults:
                    batch.append(self.spools / key)
                    size += batch[-1].stat().st_size
                if batch and (size >= self.part_bytes or not waiting):
                    parts.trust(pack(batch, self.folder, parts.edition))
                    batch, size = [], 0
            deque(results, maxlen=0)  # lets joblib finish
        return faults


def _collect(parts: Parts, keys: set[str], faults: dict[str, Outcome]) -> tuple[pd.DataFrame, pd.DataFrame]:
    failed = pa.Table.from_pylist([{"key": key, **vars(fault)} for key, fault in faults.items()], CONTENTS)
    tables = [unnest(failed, ""), *(unnest(read_contents(part), part.name) for part in parts)]
    videos, crops = (pd.concat(column, ignore_index=True) for column in zip(*tables, strict=True))
    return videos[videos["key"].isin(keys)], crops[crops["key"].isin(keys)]
