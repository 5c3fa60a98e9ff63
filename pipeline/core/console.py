"""What the user sees while waiting. File names and labels are printed as text, never as markup."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from .errors import DISK_FULL, InputError, disk_full

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(line: str) -> str:
    """Escape control characters, so that a file name cannot send commands to the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def say(message: str) -> None:
    console.print("\n".join(map(printable, message.split("\n"))))


@contextmanager
def progress(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left. Yields the function that advances it."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    with Progress(*columns, console=console, disable=not total, speed_estimate_period=600) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """Exit with a message and no traceback on errors that the user can fix."""
    try:
        yield
    except (InputError, OSError, ImportError) as error:
        if isinstance(error, ImportError) and not _untracked_code():
            raise
        full = isinstance(error, OSError) and error.errno in DISK_FULL
        say(f"Error: {disk_full(getattr(error, 'filename', None)) if full else error}")
        if files := _untracked_code():
            say(f"This experiment has only the files that git tracks. Run: git add {shlex.join(files)}")
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        say("Interrupted. Run the same command to continue.")
        raise SystemExit(130) from None


def _untracked_code() -> list[str]:
    """List the workspace's modules that are missing from a DVC experiment's temporary copy."""
    home = Path(os.environ.get("DVC_ROOT", "."))
    patterns = ("*.py", "plugins/**/*.py", "models/**/*.py", "pipeline/**/*.py", "stages/**/*.py")
    files = (file.relative_to(home) for pattern in patterns for file in home.glob(pattern))
    return sorted(str(file) for file in files if not file.exists())
