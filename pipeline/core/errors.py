"""The errors that users are meant to read."""

import errno
from pathlib import Path

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
RETRYABLE_FAILURE = "failed"  # a video's status after a failure that may be temporary, so it is not stored


class InputError(Exception):
    """An error that the user can fix. It is shown without a traceback, so name the file and the cause."""


class DamageError(InputError):
    """Stored crops have changed since they were written."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.finding = f"{path} is damaged: {cause}."

    def __str__(self) -> str:
        return f"{self.finding} Run `fakeline verify --repair`, and then the command that made it."


class VideoError(Exception):
    """One video cannot be used. `status` and `reason` go into its row, and the other videos go on."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status = status
        self.reason = reason


def disk_full(place: object = None) -> InputError:
    disk = f"The disk of {place}" if place else "The disk"
    return InputError(f"{disk} is full. Free some space and run the same command to continue.")


class Diverged(InputError):
    """A network's numbers have become NaN or infinite."""


def first_line(error: BaseException) -> str:
    """Return the first line of an error's message, since a library's can go on for pages."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300]
