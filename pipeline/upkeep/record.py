"""What DVC has recorded, read from dvc.lock and its cache as plain files."""

import hashlib
import json
from configparser import ConfigParser
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML, YAMLError

from ..errors import InputError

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
        try:
            stages = (YAML(typ="safe", pure=True).load(text) or {}).get("stages", {})
        except YAMLError as error:
            raise InputError(f"dvc.lock cannot be read: {error}") from None
        return cls({name.replace("@", "/"): stage for name, stage in stages.items()}, _objects(home))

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


def md5_of(path: Path) -> str:
    """As DVC hashes a file or a folder."""
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "md5").hexdigest()
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    listed = [{"md5": md5_of(path / name), "relpath": name} for name in names]
    return hashlib.md5(json.dumps(listed).encode()).hexdigest() + FOLDER


def _objects(home: Path) -> Path:
    config = ConfigParser(interpolation=None)
    config.read([home / ".dvc" / name for name in ("config", "config.local")])
    cache = Path(config.get("cache", "dir", fallback="cache").strip("\"'")).expanduser()
    return home / ".dvc" / cache / "files" / "md5"
