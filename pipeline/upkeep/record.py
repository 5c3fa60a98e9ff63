"""What DVC has recorded, read from dvc.lock and its cache as plain files."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML, YAMLError

from ..errors import InputError
from .dvc_config import dvc_cache

FOLDER = ".dir"  # ends the hash of a folder, under which the cache holds a list of its files


@dataclass(frozen=True)
class Record:
    stages: dict[str, Any]  # by the name of their plan, such as "align/ffpp"
    objects: Path

    @classmethod
    def read(cls, home: Path, text: str | None = None) -> Self:
        """The workspace's dvc.lock, or the `text` of another version of it."""
        if text is None:
            text = (home / "dvc.lock").read_text() if (home / "dvc.lock").exists() else ""
        return cls(_stages(text), dvc_cache(home) / "files" / "md5")

    def inputs(self, stage: str) -> dict[str, str]:
        """Hashes by path."""
        return {entry["path"]: entry["md5"] for entry in self.stages.get(stage, {}).get("deps", [])}

    def outputs(self, stage: str) -> dict[str, str]:
        return {entry["path"]: entry["md5"] for entry in self.stages.get(stage, {}).get("outs", [])}

    def cached(self, md5: str) -> Path:
        return self.objects / md5[:2] / md5[2:]

    def files(self, output: str, md5: str) -> dict[str, str]:
        """An output's files and their hashes. Raises OSError or ValueError if the cache cannot list them."""
        if not md5.endswith(FOLDER):
            return {output: md5}
        listed = json.loads(self.cached(md5).read_bytes())
        return {f"{output}/{entry['relpath']}": entry["md5"] for entry in listed}

    def all_files(self) -> dict[str, str]:
        """Of the outputs that the cache can list."""
        files: dict[str, str] = {}
        for stage in self.stages:
            for output, md5 in self.outputs(stage).items():
                with suppress(OSError, ValueError):
                    files |= self.files(output, md5)
        return files


def md5_of(path: Path) -> str:
    """As DVC hashes a file or a folder."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "md5").hexdigest()
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    listed = [{"md5": md5_of(path / name), "relpath": name} for name in names]
    return hashlib.md5(json.dumps(listed).encode()).hexdigest() + FOLDER


@lru_cache(maxsize=1)
def _stages(text: str) -> dict[str, Any]:
    try:
        stages = (YAML(typ="safe", pure=True).load(text) or {}).get("stages", {})
    except YAMLError as error:
        raise InputError(f"dvc.lock cannot be read: {error}") from None
    return {name.replace("@", "/"): stage for name, stage in stages.items()}
