"""Rewriting the imports of a user's module for its place in plugins/ and for the library's present names."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from .old_code import FOLDERS
from .source import Edit, edited, line_start, parse, span

_CORE = "cluster console errors files gpus guard imports memo spreadsheet workers"
_ENGINE = {
    "data": "augment loader mosaic order samples",
    "devices": "compiling graphs hardware memory optional runtime",
}
# Old modules and packages that a user's code may import, and their names now, within `fakeline`.
MOVED = {
    **{f"pipeline.{name}": f"pipeline.core.{name}" for name in _CORE.split()},
    **{
        f"pipeline.training.{name}": f"pipeline.engine.{folder}.{name}"
        for folder, names in _ENGINE.items()
        for name in names.split()
    },
    "pipeline.training": "pipeline.engine.training",
    "pipeline.training.recipe": "pipeline.engine.recipe",
    "pipeline.training.weights": "pipeline.engine.weights",
    "pipeline.formats": "pipeline.store.formats",
    "pipeline.parquet": "pipeline.store.parquet",
    "pipeline.extraction": "pipeline.preprocess",
    "pipeline.degradation": "pipeline.preprocess.degradations",
    "pipeline.evaluation": "pipeline.metrics",
    "pipeline.evaluation.metrics": "pipeline.metrics.classification",
    "pipeline.datasets.adapter": "pipeline.datasets.dataset",
    "pipeline.datasets.base_folder": "pipeline.datasets.layout.base_folder",
    "pipeline.datasets.check_root": "pipeline.datasets.registry.check_root",
    "pipeline.datasets.notes": "pipeline.core.notes",
    "pipeline.datasets.notes.some": "pipeline.core.notes.first_few",
    "pipeline.datasets.remembered": "pipeline.datasets.saved",
}
SCALE = "pipeline.degradation.strengths.Scale"  # the library has no such class any more


def module_of(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def renamed(name: str, moves: Mapping[str, str]) -> str | None:
    """Apply the move of the longest prefix of a dotted name. None if there is no such move."""
    parts = name.split(".")
    for length in range(len(parts), 0, -1):
        if (prefix := ".".join(parts[:length])) in moves:
            return ".".join([moves[prefix], *parts[length:]])
    return None


def library_name(name: str) -> str:
    return f"fakeline.{renamed(name, MOVED) or name}"


def imported_names(source: bytes, path: str) -> Iterator[str]:
    """Yield the full old name of everything that a file imports from the old code."""
    for node in ast.walk(parse(source, path)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from filter(_is_old, (_full_name(node, alias, path) for alias in node.names))


def rewrite_imports(source: bytes, path: str, destination: str, moves: Mapping[str, str]) -> bytes:
    """`moves` has the new dotted names of the user's modules, such as plugins.residual."""
    edits: list[Edit] = []
    for node in ast.walk(parse(source, path)):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        statements = _statements(node, path, destination, moves)
        if statements != [ast.unparse(node)]:
            start, end = span(source, node)
            indent = source[line_start(source, start) : start]
            separator = b"; " if indent.strip() else b"\n" + indent
            edits.append((start, end, separator.join(statement.encode() for statement in statements)))
    return edited(source, edits)


def import_statement(name: str, bound: str, destination: str) -> str:
    """Return the statement by which the file `destination` imports `name` as `bound`."""
    module, item = _import_parts(name, bound, destination)
    return f"from {module} import {item}"


def _is_old(name: str) -> bool:
    return name.partition(".")[0] in FOLDERS


def _full_name(node: ast.Import | ast.ImportFrom, alias: ast.alias, path: str) -> str:
    if isinstance(node, ast.Import):
        return alias.name
    package = PurePosixPath(path).parts[: -node.level] if node.level else ()
    return ".".join(filter(None, [*package, node.module, alias.name]))


def _import_parts(name: str, bound: str, destination: str) -> tuple[str, str]:
    *parents, leaf = name.split(".")
    item = leaf if leaf == bound else f"{leaf} as {bound}"
    if parents[0] == "fakeline":
        is_public = leaf in ("InputError", "Listing", "Video", "REAL", "FAKE")
        return "fakeline" if is_public else ".".join(parents), item
    package = list(PurePosixPath(destination).parts[:-1])
    shared = max(n for n in range(len(package) + 1) if parents[:n] == package[:n])
    return "." * (len(package) - shared + 1) + ".".join(parents[shared:]), item


def _statements(
    node: ast.Import | ast.ImportFrom, path: str, destination: str, moves: Mapping[str, str]
) -> list[str]:
    names = [_full_name(node, alias, path) for alias in node.names]
    if not any(map(_is_old, names)):
        return [ast.unparse(node)]
    items: dict[str, list[str]] = {}
    others = []
    for alias, name in zip(node.names, names, strict=True):
        new, bound = renamed(name, moves) or library_name(name), alias.asname or alias.name
        if name == SCALE:
            items.setdefault("collections", []).append("namedtuple")
            others.append(f'{bound} = namedtuple("Scale", "unit lowest highest")')
        elif "." in bound and new == f"fakeline.{name}":  # `import a.b` binds `a`
            others += [f"import {new}", f"from fakeline import {name.partition('.')[0]}"]
        elif "." in bound or not _is_old(name):  # left as it is. The check of the plug-in reports an old name
            others.append(ast.unparse(ast.Import([alias])))
        else:
            module, item = _import_parts(new, bound, destination)
            items.setdefault(module, []).append(item)
    return [f"from {module} import {', '.join(found)}" for module, found in items.items()] + others
