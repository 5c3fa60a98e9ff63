"""Worker processes that end with the process that started them, however it ends."""

import os
import pickle
import warnings
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Self

from joblib import Parallel, cpu_count, delayed

from .guard import Guard, Launch, Reply, follow_parent

if TYPE_CHECKING:
    from .cluster import Cluster

STALL_SECONDS = 300
MEMORY_BYTES = 8 * 2**30


def processes(count: int, **options: Any) -> Parallel:
    """Return joblib's `Parallel` on this machine. `count` is -1 for one per core, 1 for no subprocess."""
    return Parallel(count, initializer=follow_parent, initargs=(os.getpid(),), **options)


@dataclass(frozen=True)
class WorkerFailure:
    """Replaces the result of a call that hung, crashed or took too much memory."""

    reason: str


@dataclass
class Pool:
    """Runs calls that decode untrusted files in guarded processes, here or on a Dask cluster.

    Unlike with `processes`, a worker that dies disturbs no other, and even one job runs in a subprocess.
    """

    jobs: int = -1  # on this machine; -1 is one per core
    stall_seconds: float = STALL_SECONDS
    memory_bytes: int = MEMORY_BYTES
    scheduler: str | None = None
    shared: Sequence[Path] = ()  # what a cluster must see: the folder written to, then those read
    # A cluster's workers call this before any work, so it must pickle.
    same_code: Callable[[], bool] = field(default=partial(bool, True))
    _guards: list[Guard] = field(default_factory=list, init=False)
    _cluster: "Cluster | None" = field(default=None, init=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._guards:
            self._guards.pop().close()
        if self._cluster:
            self._cluster.close()
            self._cluster = None

    def run[Result](
        self, calls: Sequence[Callable[[], Result]]
    ) -> Generator[tuple[int, Result | WorkerFailure], None, None]:
        """Yield each call's position and result as it finishes. A call's exception is raised again here."""
        if not calls:
            return
        parallel, task = self._on_cluster() if self.scheduler else self._here(len(calls))
        replies = parallel(delayed(task)(n, pickle.dumps(call)) for n, call in enumerate(calls))
        left = set(range(len(calls)))
        try:
            for position, reply in filter(None, replies):
                result, error = (
                    (WorkerFailure(reply), None) if isinstance(reply, str) else pickle.loads(reply)
                )
                if error:
                    raise error
                left.remove(position)
                yield position, result
        except BaseException:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the calls that it drops
                replies.close()
            self.close()
            raise
        for position in sorted(left):
            yield position, WorkerFailure("the cluster's workers kept dying while they had this video")

    def _here(self, calls: int) -> tuple[Parallel, Callable[[int, bytes], tuple[int, Reply]]]:
        count = min(cpu_count() if self.jobs < 0 else self.jobs, calls)
        while len(self._guards) < count:
            self._guards.append(Guard(Launch(self.stall_seconds, self.memory_bytes)))
        idle: SimpleQueue[Guard] = SimpleQueue()
        for guard in self._guards[:count]:
            guard.start()  # from this thread, since on Linux a child ends with the thread that started it
            idle.put(guard)

        def task(position: int, request: bytes) -> tuple[int, Reply]:
            guard = idle.get()
            try:
                return position, guard.call(request)
            finally:
                idle.put(guard)

        return Parallel(count, backend="threading", return_as="generator_unordered"), task

    def _on_cluster(self) -> tuple[Parallel, Callable[[int, bytes], tuple[int, Reply]]]:
        from .cluster import Cluster

        if not self._cluster:
            launch = Launch(self.stall_seconds, self.memory_bytes)
            self._cluster = Cluster(str(self.scheduler), launch, self.shared, self.same_code)
        return self._cluster.parallel(), self._cluster.task()
