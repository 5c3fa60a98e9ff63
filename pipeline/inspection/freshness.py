"""Whether an output still follows from the plans, by dvc.lock.

After a change to real data, the demo's outputs keep their names until their stages rerun.
"""

import hashlib
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ..errors import InputError


class Lock:
    def __init__(self, home: Path) -> None:
        self.home, self.known = home, dict[str, bool]()
        path = home / "dvc.lock"
        try:
            self.stages = YAML(typ="safe").load(path)["stages"] if path.is_file() else {}
        except (YAMLError, KeyError, TypeError) as error:
            raise InputError(f"{path} cannot be read. Is a merge unfinished?") from error

    def outdated(self, stage: str) -> bool:
        """For DVC's name, such as align@ffpp. Of a stage that DVC has never run, nothing is known."""
        if stage not in self.known:
            self.known[stage] = any(map(self._changed, self.stages.get(stage, {}).get("deps", [])))
        return self.known[stage]

    def _changed(self, dependency: dict[str, Any]) -> bool:
        path = self.home / dependency["path"]
        if path.is_file():
            return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest() != dependency["md5"]
        # Folders of shards are too large to hash.
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        return size != dependency["size"] or self.outdated(f"{path.parent.name}@{path.name}")
