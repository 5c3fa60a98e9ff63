"""Small results that are slow to compute, remembered across runs."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any


class Memo:
    """JSON values by key, in a file that only grows, so that a kill or a second writer loses nothing."""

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
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.write("\n" + json.dumps([key, value]))
