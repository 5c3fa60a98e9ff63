"""Guarded calls on a Dask cluster.

Dask's workers import nothing of the project. Each thread starts a child with the caller's Python, code and
folder, so a cluster that outlives an edit, or serves two workspaces, never runs the wrong code.
"""

import pickle
import socket
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from joblib import Parallel, ParallelBackendBase

from . import guard
from .console import say
from .errors import InputError
from .memo import Memo

IN_FLIGHT = 2048  # calls handed to the scheduler at a time, and so the most cores that can be kept busy
ADVICE = "Workers must see the workspace, its Python environment and the datasets under the same paths."


class Cluster:
    def __init__(
        self, address: str, launch: guard.Launch, shared: Sequence[Path], same_code: Callable[[], bool]
    ) -> None:
        """Connect to the scheduler.

        Each worker must see the `shared` paths, and `same_code` must return True there.
        """
        if not find_spec("distributed"):
            raise InputError("A scheduler is set, but Dask is not installed: pip install 'fakeline[dask]'")
        import cloudpickle
        from distributed import Client

        cloudpickle.register_pickle_by_value(guard)
        try:
            self.client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        written, *read = (path.absolute() for path in shared)
        # A random mark shows whether a worker sees this very folder and not a copy.
        marks, mark = written / ".cluster-runs", uuid.uuid4().hex
        Memo(marks)[mark] = True
        check = pickle.dumps(partial(_check_worker, marks, mark, read, same_code))
        self.new_guard = cloudpickle.dumps(partial(guard.Guard, launch, check))
        cores = sum(self.client.nthreads().values())
        say(f"Dask at {address}: " + (f"{cores:,} threads so far." if cores else "waiting for workers."))

    def close(self) -> None:
        self.client.close()

    def parallel(self) -> Parallel:
        backend = _Backend(self.client)
        return Parallel(IN_FLIGHT, backend, "generator_unordered", pre_dispatch=IN_FLIGHT, batch_size=1)

    def task(self) -> Callable[[int, bytes], tuple[int, guard.Reply]]:
        new_guard = self.new_guard

        # A closure, so that it is pickled by value.
        def crop(position: int, request: bytes) -> tuple[int, guard.Reply]:
            state = vars(threading.current_thread())
            if state.get("new_guard") != new_guard:
                if "guard" in state:
                    state["guard"].close()
                state.update(new_guard=new_guard, guard=pickle.loads(new_guard)())
            try:
                return position, state["guard"].call(request)
            except OSError as error:
                raise OSError(f"On {socket.gethostname()}: {error}. {ADVICE}") from None

        crop.__annotations__ = {}  # they would be pickled too
        return crop


class _Backend(ParallelBackendBase):
    """Replaces joblib's Dask backend, which does not suit a cluster whose workers come and go.

    joblib's backend waits for ever on a call whose workers died, feeds only as many workers as it found at
    the start, and runs in the caller's process if it found just one.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__()
        self.executor = client.get_executor(pure=False)  # fetches results in batches, without blocking

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        future = self.executor.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> list[Any]:
        from distributed import KilledWorker

        try:
            return list(future.result())
        except KilledWorker:
            return [None]
        except CancelledError as error:
            raise InputError("The Dask scheduler went away. Run the same command to continue.") from error


def _check_worker(marks: Path, mark: str, read: Sequence[Path], same_code: Callable[[], bool]) -> None:
    host = socket.gethostname()
    missing = [marks.parent] * (mark not in Memo(marks)) + [path for path in read if not path.exists()]
    if missing:
        raise InputError(f"The Dask worker on {host} does not see this machine's {missing[0]}. {ADVICE}")
    if not same_code():
        raise InputError(
            f"The Dask worker on {host} finds other code than this run began with. "
            f"If you edited it, run the same command again. {ADVICE}"
        )
