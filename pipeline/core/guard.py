"""Runs calls that may hang, crash or exhaust memory in a child process, to protect the caller.

This module is sent to Dask's workers by value, so it imports nothing from the project.
"""

import ctypes
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from types import NoneType

import psutil

IDLE_SECONDS = 60  # an idle child then exits, so that none lingers on a cluster's workers
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
PR_SET_PDEATHSIG = 1
NO_CHECK = pickle.dumps(NoneType)  # a pickled callable that returns None

Reply = bytes | str  # the pickled result and exception, or why there is none

_stall_seconds = 0.0  # set while a child is in a call


def reset_stall_timer() -> None:
    """Report progress, so that the call is not killed as stalled. Does nothing outside a guarded call.

    The timer's signal has no handler, so the kernel ends the process even while C code holds the GIL.
    """
    if _stall_seconds:
        signal.setitimer(signal.ITIMER_REAL, _stall_seconds)


@contextmanager
def stall_timer_paused() -> Iterator[None]:
    """Pause the stall timer during waits that no video causes, such as a download."""
    if _stall_seconds:
        signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        yield
    finally:
        reset_stall_timer()


@dataclass(frozen=True)
class Launch:
    """How to start a child, here or on another machine, with this process's Python, code and folder."""

    stall_seconds: float
    memory_bytes: int
    python: str = field(default_factory=lambda: sys.executable)
    path: list[str] = field(default_factory=lambda: list(sys.path))
    folder: str = field(default_factory=os.getcwd)


class Guard:
    """Runs one call at a time, and starts a new child when the last has ended."""

    def __init__(self, launch: Launch, check: bytes = NO_CHECK) -> None:
        """`check` is a pickled function that each new child runs first. It must return None or raise."""
        self.launch = launch
        self.check = check
        self.child: subprocess.Popen[bytes] | None = None
        self.ready = self.closed = False
        self.lock = threading.Lock()

    def start(self) -> None:
        with self.lock:
            if self.closed or (self.child and self.child.poll() is None):
                return
            self.pipe, theirs = Pipe()
            program = (
                f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; "
                f"serve({theirs.fileno()}, {os.getpid()}, {self.launch.stall_seconds})"
            )
            with theirs:
                self.child = subprocess.Popen(
                    [self.launch.python, "-c", program, *self.launch.path],
                    cwd=self.launch.folder,
                    env=os.environ | ONE_THREAD,
                    stdin=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    process_group=0,  # Ctrl-C is for the parent, which then ends its children
                )
            self.ready = False

    def call(self, request: bytes) -> Reply:
        """Run a pickled function of no arguments in the child. Raises OSError if no child can start."""
        self.start()
        used = self.ready
        if not used:
            greeting = self._exchange(self.check)
            if isinstance(greeting, str):
                raise OSError(f"A worker could not start: {greeting}")
            if greeting != pickle.dumps((None, None)):
                return greeting
            self.ready = True
        reply = self._exchange(request)
        # An earlier call may have caused the crash, so retry in a new child.
        if used and isinstance(reply, str) and reply.startswith("the worker crashed") and not self.closed:
            return self.call(request)
        return reply

    def close(self) -> None:
        with self.lock:
            self.closed = True
            if self.child:
                self.child.kill()
                self.child.wait()

    def _exchange(self, request: bytes) -> Reply:
        assert self.child
        with suppress(EOFError, OSError, psutil.Error):
            self.pipe.send_bytes(request)
            while not self.pipe.poll(0.1):
                if psutil.Process(self.child.pid).memory_info().rss > self.launch.memory_bytes:
                    self.child.kill()
                    self.child.wait()
                    return f"it took more than {self.launch.memory_bytes / 2**30:g} GiB of memory"
            return self.pipe.recv_bytes()
        status = self.child.wait()
        if status == -signal.SIGALRM:
            return f"it gave no frame for {self.launch.stall_seconds:g} s"
        if status == -signal.SIGKILL:
            return "the worker crashed (killed, perhaps for lack of memory)"
        return f"the worker crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})"


def serve(descriptor: int, parent: int, stall_seconds: float) -> None:
    """The child's main loop."""
    global _stall_seconds
    follow_parent(parent)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # unlike a thread, this needs no GIL
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")  # if memory runs out, kill this process first
    os.set_inheritable(descriptor, False)
    with Connection(descriptor) as pipe, suppress(EOFError, ConnectionError):
        while pipe.poll(IDLE_SECONDS):
            request = pipe.recv_bytes()
            try:
                function = pickle.loads(request)  # untimed, since it imports
                _stall_seconds = stall_seconds
                reset_stall_timer()
                reply: tuple[object, Exception | None] = function(), None
            except Exception as error:
                error.add_note(traceback.format_exc())
                reply = None, error
            _stall_seconds = 0
            signal.setitimer(signal.ITIMER_REAL, 0)
            pipe.send_bytes(pickle.dumps(reply))


def follow_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
