"""The detectors, datasets and degradations that a user registered in an old workspace's source."""

import ast
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fakeline import models
from fakeline.pipeline.core.errors import InputError, first_line
from fakeline.pipeline.datasets.registry import BUILT_IN

from .source import Edit, edited, line_start, parse, span

# By the variable that a plug-in declares: the old file, and its variable that listed the names.
REGISTRIES = {
    "METHOD": ("models/__init__.py", "_REGISTRY"),
    "DATASET": ("pipeline/datasets/__init__.py", "TITLES"),
    "DEGRADATION": ("pipeline/degradation/kinds.py", "OWN"),
}


class Addition(NamedTuple):
    kind: str  # a key of REGISTRIES
    name: str
    module: str  # its old dotted name
    arguments: str  # of its declaration, with {0} before each name that the module defines


def find_additions(home: Path) -> list[Addition]:
    """Whatever is not built in is the user's, even if it was committed along with the release's code."""
    found = []
    for name, (builder, view, miniature) in _read(home, "METHOD").items():
        if name not in models.names():
            module, _, network = builder.partition(":")
            # Only "scene" had an effect. A classifier was given the crops of each table's protocol.
            options = ', view="scene"' * (view == "scene") + f", miniature={miniature!r}" * bool(miniature)
            arguments = f"network={{0}}{network}{_escaped(options)}"
            found.append(Addition("METHOD", name, f"models.{module}", arguments))
    for name, title in _read(home, "DATASET").items():
        if name not in BUILT_IN:
            hooks = ("read", "recognise", "check", "EXPECTED", "SUFFIXES")
            fields = [f"title={_escaped(repr(title))}", *(f"{hook.lower()}={{0}}{hook}" for hook in hooks)]
            arguments = "".join(f"\n    {field}," for field in fields) + "\n"
            found.append(Addition("DATASET", name, f"pipeline.datasets.{name}", arguments))
    for name in dict.fromkeys(_read(home, "DEGRADATION")):
        found.append(Addition("DEGRADATION", name, f"pipeline.degradation.{name}", "{0}degrade, *{0}SCALE"))
    return found


def without_registration(path: str, source: bytes, additions: list[Addition]) -> bytes:
    """Return a file's source without the entries that register these additions."""
    for kind, (file, variable) in REGISTRIES.items():
        if file == path and (names := [addition.name for addition in additions if addition.kind == kind]):
            return edited(source, _removals(source, parse(source, path), variable, names))
    return source


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _read(home: Path, kind: str) -> Any:
    """Run a registry's file without its imports of old code, which may not work with today's libraries."""
    file, variable = REGISTRIES[kind]
    if not (home / file).is_file():
        raise InputError(f"{file} is missing. Restore it with `git restore {file}` first.")
    namespace: dict[str, Any] = {"__name__": __name__}
    for statement in parse((home / file).read_bytes(), file).body:
        if isinstance(statement, ast.FunctionDef) and not statement.name.startswith("_"):
            continue
        if isinstance(statement, ast.Import | ast.ImportFrom) and not _is_standard(statement):
            continue
        try:
            exec(compile(ast.Module([statement], []), file, "exec"), namespace)
        except Exception as error:
            if any(isinstance(node, ast.Name) and node.id == variable for node in ast.walk(statement)):
                raise InputError(
                    f"{file}, line {statement.lineno}: {variable} cannot be read: {first_line(error)}. "
                    "Write its entries as plain values first."
                ) from None
    if variable not in namespace:
        raise InputError(f"{file} has no {variable}, so what you added to it cannot be found.")
    return namespace[variable]


def _is_standard(node: ast.Import | ast.ImportFrom) -> bool:
    if isinstance(node, ast.ImportFrom):
        return not node.level and (node.module or "").partition(".")[0] in sys.stdlib_module_names
    return all(alias.name.partition(".")[0] in sys.stdlib_module_names for alias in node.names)


def _removals(source: bytes, tree: ast.Module, variable: str, names: Collection[str]) -> Iterator[Edit]:
    def is_moved(node: ast.expr | None) -> bool:
        return isinstance(node, ast.Constant) and node.value in names

    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Subscript(ast.Name(name), key)]) if name == variable and is_moved(key):
                yield _removal(source, *span(source, statement))
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                name == variable
            ):
                if isinstance(value, ast.List) and all(map(is_moved, value.elts)):
                    yield (*span(source, value), b"[]")
                elif isinstance(value, ast.Dict):
                    for entry, item in zip(value.keys, value.values, strict=True):
                        if entry and is_moved(entry):
                            yield _removal(source, span(source, entry)[0], span(source, item)[1])


def _removal(source: bytes, start: int, end: int) -> Edit:
    """Remove an entry with its comma, and its lines if nothing else is on them."""
    rest = re.compile(rb" *,? *(\r?\n)?").match(source, end)
    assert rest
    alone = rest[1] and not source[line_start(source, start) : start].strip()
    return (line_start(source, start), rest.end(), b"") if alone else (start, rest.end(), rest[1] or b"")
