"""Working out the files of plugins/ from the modules that a user added to the old code."""

import ast
import keyword
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from fakeline.pipeline.core.plugins import FOLDER
from fakeline.pipeline.store.code import PACKAGE

from .imports import import_statement, imported_names, library_name, module_of, renamed, rewrite_imports
from .old_code import files_in
from .registries import Addition
from .source import Edit, edited, parse, span

# The old guide had users add their modules to these packages.
OPEN_PACKAGES = ("models.", "pipeline.datasets.", "pipeline.degradation.")
REMOVED_MODULES = ("pipeline.degradation.images",)


class PluginFiles(NamedTuple):
    contents: dict[str, bytes | Path]  # by new path: the source, or a file to copy as it is
    moved: dict[str, str]  # the new path of each old file


def plugin_files(home: Path, additions: list[Addition], released: Collection[str]) -> PluginFiles:
    """An addition's module becomes its plug-in. If it cannot, the plug-in imports it as a helper."""
    units = [_own_unit(home, addition.module, released) for addition in additions]
    name_count, unit_count = Counter(addition.name.lower() for addition in additions), Counter(units)
    moves = {
        unit: f"{FOLDER}.{addition.name.lower()}"
        for addition, unit in zip(additions, units, strict=True)
        if unit
        and name_count[addition.name.lower()] == unit_count[unit] == 1
        and _can_declare(home, unit, addition)
    }
    needed = _with_helpers(home, [unit for unit in units if unit], released)
    for unit in needed:
        if unit not in moves:
            name = f"{FOLDER}._{unit.rpartition('.')[2].lstrip('_')}"
            while name in moves.values():
                name += "_"
            moves[unit] = name

    contents: dict[str, bytes | Path] = {}
    moved = {}
    for unit in needed:
        for path in _files_of(home, unit):
            moved[path] = new = moves[unit].replace(".", "/") + path.removeprefix(unit.replace(".", "/"))
            contents[new] = _converted(home, path, new, moves) if path.endswith(".py") else home / path
    for addition in additions:
        stem = f"{FOLDER}/{addition.name.lower()}"
        is_folder = any(path.startswith(f"{stem}/") for path in contents)
        path = f"{stem}/__init__.py" if is_folder else f"{stem}.py"
        source = contents.get(path, b"")
        assert isinstance(source, bytes)
        contents[path] = _declared(source, path, addition, moves)
    return PluginFiles(contents, moved)


def _files_of(home: Path, unit: str) -> list[str]:
    path = unit.replace(".", "/")
    if (home / f"{path}.py").is_file() and not (home / path / "__init__.py").is_file():
        return [f"{path}.py"]
    if not (home / path).is_dir():
        return []
    folder = (home / path).resolve()  # a detector's folder may be a link
    return [path + name.removeprefix(folder.name) for name in files_in(folder.parent, folder.name)]


def _own_unit(home: Path, name: str, released: Collection[str]) -> str | None:
    """Return the user's outermost module or package that holds this dotted name, if there is one."""
    parts = name.split(".")
    for length in range(2, len(parts) + 1):
        unit = ".".join(parts[:length])
        if not _is_released(unit, released) and _files_of(home, unit):
            return unit
    return None


def _is_released(module: str, released: Collection[str]) -> bool:
    path = module.replace(".", "/")
    if f"{path}.py" not in released and f"{path}/__init__.py" not in released:
        return False
    # After an upgrade by hand, the release's commit may hold the user's modules too.
    now = PACKAGE.joinpath(*library_name(module).split(".")[1:])
    in_library = now.is_dir() or now.with_suffix(".py").is_file()
    return in_library or module in REMOVED_MODULES or not module.startswith(OPEN_PACKAGES)


def _with_helpers(home: Path, units: list[str], released: Collection[str]) -> list[str]:
    found = list(dict.fromkeys(units))
    for unit in found:  # which grows
        for path in _files_of(home, unit):
            for name in imported_names((home / path).read_bytes(), path) if path.endswith(".py") else ():
                if (helper := _own_unit(home, name, released)) and helper not in found:
                    found.append(helper)
    return found


def _can_declare(home: Path, unit: str, addition: Addition) -> bool:
    """Whether other modules could import the unit by the addition's name, and its variable is still free."""
    top = [path for path in _files_of(home, unit) if path.endswith(".py") and module_of(path) == unit]
    taken = any(re.search(rf"\b{addition.kind}\b".encode(), (home / path).read_bytes()) for path in top)
    return addition.name.isidentifier() and not keyword.iskeyword(addition.name) and not taken


def _converted(home: Path, path: str, destination: str, moves: dict[str, str]) -> bytes:
    source = (home / path).read_bytes()
    if path.startswith("pipeline/"):
        source = edited(source, _undrawn_splits(source, path))
    return rewrite_imports(source, path, destination, moves)


def _undrawn_splits(source: bytes, path: str) -> list[Edit]:
    """A `Listing` used to draw no splits by default. Saying so keeps each video in its split."""
    edits = []
    for node in ast.walk(parse(source, path)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "Listing":
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            unpacks = any(isinstance(argument, ast.Starred) for argument in node.args)
            says = len(node.args) > 2 or any(keyword.arg in ("drawable", None) for keyword in node.keywords)
            if given and not unpacks and not says:
                last, close = max(span(source, argument)[1] for argument in given), span(source, node)[1] - 1
                has_comma = b"," in re.sub(rb"#.*", b"", source[last:close])
                edits.append((close, close, b"drawable=()" if has_comma else b", drawable=()"))
    return edits


def _declared(source: bytes, path: str, addition: Addition, moves: dict[str, str]) -> bytes:
    """Append the addition's declaration to a plug-in's source."""
    module = renamed(addition.module, moves) or library_name(addition.module)
    if not re.search(rb"^import fakeline$", source, re.MULTILINE):
        source = _importing_fakeline(source, path)
    lines, prefix = [], ""
    if module != module_of(path):
        prefix = f"{module.rpartition('.')[2]}."
        lines = [import_statement(module, prefix[:-1], path), ""]
    lines.append(f"{addition.kind} = fakeline.{addition.kind.title()}({addition.arguments.format(prefix)})")
    gap = b"\n\n" if prefix else b"\n\n\n"
    return source.rstrip() + gap + "\n".join(lines).encode() + b"\n"


def _importing_fakeline(source: bytes, path: str) -> bytes:
    """Add the import after the docstring and the imports that open a file."""
    lines, last = source.splitlines(keepends=True), 0
    for node in parse(source, path).body:
        if not isinstance(node, ast.Import | ast.ImportFrom) and not (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        ):
            break
        last = node.end_lineno or last
    head, rest = b"".join(lines[:last]), b"".join(lines[last:])
    gap = b"\n" if rest[:1].strip() else b""
    return (head and head.rstrip() + b"\n\n") + b"import fakeline\n" + gap + rest
