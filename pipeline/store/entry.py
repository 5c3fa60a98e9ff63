"""A folder of the store that holds one finished piece of work."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..core.console import say
from ..core.files import file_digest, read_json, sweep, write_json
from .locks import file_lock

SEAL = "seal.json"  # written last, with each file's SHA-256


@dataclass(frozen=True)
class StoreEntry:
    folder: Path

    @property
    def sealed(self) -> bool:
        return (self.folder / SEAL).exists()

    @property
    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("[!.]*") if path.name != SEAL)

    @contextmanager
    def held(self, wait: bool = True) -> Iterator[None]:
        """Lock the entry. Without `wait`, raises filelock's Timeout if another process holds the lock."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with file_lock(self.folder.with_suffix(".lock"), blocking=wait):
            sweep(self.folder)
            yield

    def seal(self) -> None:
        write_json(self.folder / SEAL, self._checksums())

    def damage(self) -> str:
        """Return a sentence about what has changed since the folder was sealed, or "" if nothing has."""
        try:
            sealed = read_json(self.folder / SEAL)
        except ValueError:
            return f"{self.folder / SEAL} is damaged."
        found = self._checksums()
        changed = [name for name in sealed if sealed[name] != found.get(name)]
        return f"{self.folder / changed[0]} is damaged or missing." if changed else ""

    def finished(self) -> bool:
        """Return whether the work is done and intact. Damaged work is set aside, so that it is redone."""
        if not self.sealed:
            return False
        with self.held():
            if self.sealed and (damage := self.damage()):
                aside = self.folder.rename(f"{self.folder}.damaged-{uuid.uuid4().hex[:6]}")
                for file in aside.iterdir():  # touch each, or DVC would trust its link and restore the damage
                    with suppress(OSError):
                        file.chmod(0o644)
                        file.touch()
                say(f"{damage} Its folder is now {aside.name}, and will be made again.")
        return self.sealed

    def _checksums(self) -> dict[str, str]:
        return {path.name: file_digest(path) for path in self.files}
