"""Hashing the code that a result depends on."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..core.files import digest
from ..core.home import find_workspace
from ..core.plugins import FOLDER

PIPELINE = Path(__file__).parents[1]
PACKAGE = PIPELINE.parent  # fakeline/. In a clone, its pipeline, stages and models are links
# This file's constants list the networks. They are not hashed, since their values reach the keys through the
# plans.
REGISTRY = PACKAGE / "models/__init__.py"


class Module(NamedTuple):
    changed_at: int  # the file's change time when it was read
    hash: str
    imports: list[Path]  # files of Fakeline or the workspace, also those imported inside functions


def code_digest(*entries: str, without: tuple[str, ...] = ()) -> str:
    """Hash the `code_files`. Comments, docstrings and layout do not count."""
    files = sorted(code_files(*entries, without=without))
    return digest([(entry_of(path), read_module(path).hash) for path in files])


def code_files(*entries: str, without: tuple[str, ...] = ()) -> set[Path]:
    """The Python files of these entries, and all that they import from Fakeline or the workspace.

    An entry is a file or folder such as "stages/train.py" or "plugins/residual.py".
    Imports are not followed into the files and folders of `without`.
    """
    paths = [(_workspace() if entry.startswith(f"{FOLDER}/") else PACKAGE) / entry for entry in entries]
    pending = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    stops = tuple(f"{PACKAGE}/{entry}" for entry in without)
    found = set()
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += (file for file in read_module(path).imports if not str(file).startswith(stops))
    return found


def entry_of(path: Path) -> str:
    return path.relative_to(_root_of(path)).as_posix()


def module_name(path: Path) -> str:
    name = entry_of(path).removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    return f"{PACKAGE.name}.{name}" if path.is_relative_to(PACKAGE) else name


@cache
def read_module(path: Path) -> Module:
    changed_at, tree = path.stat().st_ctime_ns, ast.parse(path.read_bytes(), path)
    if path == REGISTRY:
        tree.body = [node for node in tree.body if not isinstance(node, ast.Assign | ast.AnnAssign)]
    words: list[str] = []
    targets = [folder for folder in path.parents if _root_of(path) in folder.parents]

    def visit(node: object) -> None:
        """Serialise the tree by hand, since `ast.dump` and `ast.unparse` vary between Python versions."""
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
    return Module(changed_at, digest(words), [file for target in set(targets) for file in _files_of(target)])


def _targets(path: Path, node: ast.Import | ast.ImportFrom) -> Iterator[Path]:
    """Yield the paths that the imported modules would have, without their suffix."""
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        names = [node.module or "", *(f"{node.module or ''}.{name}" for name in names)]
        if node.level:
            yield from (path.parents[node.level - 1].joinpath(*name.split(".")) for name in names)
            return
    for top, *inner in (name.split(".") for name in names):
        if top == PACKAGE.name and inner:  # its own __init__.py has only the version and the public names
            yield PACKAGE.joinpath(*inner)
        elif top != PACKAGE.name and not path.is_relative_to(PACKAGE):
            yield _workspace().joinpath(top, *inner)


def _files_of(module: Path) -> list[Path]:
    return [file for file in (module.with_suffix(".py"), module / "__init__.py") if file.is_file()]


def _root_of(path: Path) -> Path:
    return PACKAGE if path.is_relative_to(PACKAGE) else _workspace()


def _workspace() -> Path:
    return find_workspace() or Path.cwd()
