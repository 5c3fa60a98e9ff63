"""Hashing the code that a result depends on."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..files import digest

PIPELINE = Path(__file__).parents[1]
PROJECT = PIPELINE.parent
# Users register their additions in these files' constants, whose values reach the keys through the plans.
REGISTRIES = {PROJECT / "models/__init__.py", PIPELINE / "degradation/kinds.py"}


class Module(NamedTuple):
    changed_at: int  # the file's change time when it was read
    hash: str
    imports: list[Path]  # of the project, those inside functions included


def code_digest(*entries: str, without: tuple[str, ...] = ()) -> str:
    """Hash the `code_files`. Comments, docstrings and layout do not count."""
    files = sorted(code_files(*entries, without=without))
    return digest([(path.relative_to(PROJECT).as_posix(), read_module(path).hash) for path in files])


def code_files(*entries: str, without: tuple[str, ...] = ()) -> set[Path]:
    """These files and folders of the project, and all that they import from it.

    Imports are not followed into the files and folders of `without`.
    """
    paths = [PROJECT / entry for entry in entries]
    pending = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    stops = tuple(f"{PROJECT}/{entry}" for entry in without)
    found = set()
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += (file for file in read_module(path).imports if not str(file).startswith(stops))
    return found


@cache
def read_module(path: Path) -> Module:
    changed_at, tree = path.stat().st_ctime_ns, ast.parse(path.read_bytes(), path)
    if path in REGISTRIES:
        tree.body = [node for node in tree.body if not isinstance(node, ast.Assign | ast.AnnAssign)]
    words: list[str] = []
    targets = [folder for folder in path.parents if PROJECT in folder.parents]

    def visit(node: object) -> None:
        """`ast.dump` and `ast.unparse` write one tree differently in different versions of Python."""
        if isinstance(node, list):
            words.append(f"[{len(node)}")
            for item in node:
                visit(item)
        elif isinstance(node, ast.AST):
            if isinstance(node, ast.Import | ast.ImportFrom):
                targets.extend(_targets(path, node))
            elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                del node.body[0]
            elif isinstance(node, ast.JoinedStr):
                node.values = [part for part in node.values if getattr(part, "value", None) != ""]
            words.append(type(node).__name__)
            for name, value in ast.iter_fields(node):
                # Python 3.15 adds `is_lazy` to every import.
                if value is not None and value != [] and (name, value) != ("is_lazy", 0):
                    words.append(name)
                    visit(value)
            words.append(")")
        else:
            words.append(ascii(node))

    visit(tree)
    return Module(changed_at, digest(words), [file for target in targets for file in _files_of(target)])


def _targets(path: Path, node: ast.Import | ast.ImportFrom) -> Iterator[Path]:
    base = PROJECT
    if isinstance(node, ast.ImportFrom):
        base = (path.parents[node.level - 1] if node.level else PROJECT).joinpath(
            *(node.module or "").split(".")
        )
        yield base
    for alias in node.names:
        yield base.joinpath(*alias.name.split("."))


@cache
def _files_of(module: Path) -> list[Path]:
    return [file for file in (module.with_suffix(".py"), module / "__init__.py") if file.is_file()]
