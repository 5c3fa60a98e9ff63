"""Small results that are slow to compute, remembered across runs."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any


class Memo:
    """JSON values by key. The file is append-only, so a kill or a second writer loses nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: dict[str, Any] = {}
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValueError, TypeError):  # a kill may have cut the line short
                key, value = json.loads(line)
                self.values[key] = value

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self.values[key] = value
        self._append({key: value})

    def update(self, values: Mapping[str, Any]) -> None:
        """Store the values that are new or have changed."""
        if new := {key: value for key, value in values.items() if self.values.get(key) != value}:
            self.values |= new
            self._append(new)

    def export(self, folder: Path, keys: Iterable[str]) -> None:
        """Copy the values of `keys` into a stage's output folder, for clones that pull it."""
        (folder / self.path.name).unlink(missing_ok=True)
        Memo(folder / self.path.name).update({key: self[key] for key in sorted(keys) if key in self})

    def _append(self, values: Mapping[str, Any]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.write("".join("\n" + json.dumps(pair) for pair in values.items()))
