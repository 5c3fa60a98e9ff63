"""What DVC has recorded in dvc.lock. DVC's own library says where its cache holds each file."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML, YAMLError

from ..core.errors import InputError
from ..core.files import file_digest
from ..core.memo import Memo
from .dvc_config import dvc_repo

FOLDER = ".dir"  # the ending of a folder's hash in dvc.lock


@dataclass(frozen=True)
class DvcLock:
    stages: dict[str, Any]  # by the name of their plan, such as "align/ffpp"
    home: Path

    @classmethod
    def read(cls, home: Path, text: str | None = None) -> Self:
        """The workspace's dvc.lock, or the `text` of another version of it."""
        if text is None:
            text = (home / "dvc.lock").read_text() if (home / "dvc.lock").exists() else ""
        return cls(_stages(text), home)

    def inputs(self, stage: str) -> dict[str, str]:
        """Return the hashes of a stage's dependencies, by path."""
        return {entry["path"]: entry["md5"] for entry in self.stages.get(stage, {}).get("deps", [])}

    def outputs(self, stage: str) -> dict[str, str]:
        return {entry["path"]: entry["md5"] for entry in self.stages.get(stage, {}).get("outs", [])}

    def cached(self, md5: str) -> Path:
        return Path(self._cache.oid_to_path(md5))

    def cached_files(self) -> dict[str, Path]:
        """Everything in DVC's cache, by hash."""
        return {md5: self.cached(md5) for md5 in self._cache.all()}

    def files(self, output: str, md5: str) -> dict[str, str]:
        """An output's files and their hashes. Raises OSError or ValueError if the cache cannot list them."""
        from dvc_data.hashfile.hash_info import HashInfo
        from dvc_data.hashfile.tree import Tree
        from dvc_objects.errors import ObjectFormatError

        if not md5.endswith(FOLDER):
            return {output: md5}
        try:
            tree = Tree.load(self._cache, HashInfo("md5", md5))
        except ObjectFormatError as error:
            raise ValueError(str(error)) from error
        return {"/".join((output, *parts)): str(info and info.value) for parts, _, info in tree}

    def all_files(self) -> dict[str, str]:
        """The files of every output that the cache can list."""
        files: dict[str, str] = {}
        for stage in self.stages:
            for output, md5 in self.outputs(stage).items():
                with suppress(OSError, ValueError):
                    files |= self.files(output, md5)
        return files

    @cached_property
    def _cache(self) -> Any:
        return dvc_repo(self.home).cache.local


def drop_altered_copies(folder: Path, store: Path) -> Iterator[str]:
    """Delete files in DVC's cache that no longer match their hash, and yield a sentence for each.

    Editing an output in place alters the cache through the hardlink, and DVC would restore the altered file.
    Each file is read again only when its size or time changes. HDF5 parts are left to `check_store`.
    """
    record, whole = DvcLock.read(folder), Memo(store / "outputs.jsonl")
    for path, md5 in record.all_files().items():
        if not path.endswith(".h5") and (copy := record.cached(md5)).is_file():
            stamp = f"{md5} {copy.stat().st_size} {copy.stat().st_mtime_ns}"
            if stamp in whole:
                continue
            if md5_of(copy) == md5:
                whole[stamp] = True
            else:
                copy.unlink()
                yield f"{path} is not as its stage wrote it, and will be made again."


def md5_of(path: Path) -> str:
    """DVC's hash of a file or a folder."""
    if not path.is_dir():
        return file_digest(path, "md5")
    files = (file for file in path.rglob("*") if file.is_file())
    return folder_md5({file.relative_to(path).as_posix(): md5_of(file) for file in files})


def folder_md5(files: Mapping[str, str]) -> str:
    """DVC's hash of a folder, from its files' hashes by their relative paths."""
    from dvc_data.hashfile.tree import Tree

    tree = Tree.from_list([{"relpath": path, "md5": md5} for path, md5 in files.items()])
    tree.digest()
    return str(tree.oid)


@lru_cache(maxsize=1)
def _stages(text: str) -> dict[str, Any]:
    try:
        stages = (YAML(typ="safe", pure=True).load(text) or {}).get("stages", {})
    except YAMLError as error:
        raise InputError(f"dvc.lock cannot be read: {error}") from None
    return {name.replace("@", "/"): stage for name, stage in stages.items()}
