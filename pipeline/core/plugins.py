"""Loading a workspace's plug-ins. One is imported only when the settings or a command name it."""

import ast
import os
import sys
import traceback
from dataclasses import fields
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from .errors import InputError, first_line
from .home import find_workspace

FOLDER = "plugins"


def plugin_names() -> list[str]:
    return list(_plugin_paths(find_workspace()))


def plugin_entry(name: str) -> str:
    """Return the plug-in's file or folder, such as "plugins/residual.py", or "" if there is none."""
    if path := _plugin_paths(find_workspace()).get(name.lower()):
        return f"{FOLDER}/{path.name}"
    # An experiment must not fall back on a built-in of the same name because its copy lacks the file.
    if "DVC_ROOT" in os.environ and (path := _plugin_paths(Path(os.environ["DVC_ROOT"])).get(name.lower())):
        raise InputError(f"{FOLDER}/{path.name} is missing from this experiment.")
    return ""


def load_plugin[Declaration](name: str, kind: type[Declaration], *other_kinds: type) -> Declaration | None:
    """Return the plug-in's declaration of this kind, such as its METHOD, or None if there is no plug-in."""
    if not (entry := plugin_entry(name)):
        return None
    variable = kind.__name__.upper()
    declaration: Any = getattr(_import(entry), variable, None)
    if not isinstance(declaration, (kind, *other_kinds)):
        raise InputError(
            f"{entry} is named as a {variable.lower()}, so it needs the line "
            f"`{variable} = fakeline.{kind.__name__}(...)`. If it is something else, rename the file."
        )
    return cast(Declaration, declaration)


def _plugin_paths(workspace: Path | None) -> dict[str, Path]:
    patterns = (f"{FOLDER}/[!_.]*.py", f"{FOLDER}/[!_.]*/")
    found = [path for pattern in patterns for path in workspace.glob(pattern)] if workspace else []
    return {path.stem.lower(): path for path in found if path.is_file() or (path / "__init__.py").is_file()}


def _import(entry: str) -> ModuleType:
    workspace = find_workspace()
    assert workspace
    name, path = f"{FOLDER}.{Path(entry).stem}", workspace / entry
    file = path / "__init__.py" if path.is_dir() else path
    if name not in sys.modules:
        _execute(name, workspace, entry)
        if unused := _unused_hooks(sys.modules[name], file):
            del sys.modules[name]
            raise InputError(f"{entry} {unused}")
    module = sys.modules[name]
    if not file.samefile(module.__file__ or "."):
        raise InputError(f"{entry} cannot be loaded: this program has imported {module.__file__} as {name}.")
    return module


def _execute(name: str, workspace: Path, entry: str) -> None:
    if str(workspace) not in sys.path:
        sys.path.append(str(workspace))
    invalidate_caches()
    # Python would reuse cached bytecode after an edit within the same second that keeps the file's size.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        import_module(name)
    except Exception as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        message = first_line(error)
        if isinstance(error, SyntaxError):  # its file never ran, and so is not in the traceback
            places, message = [*places, (str(error.filename), error.lineno)], error.msg
        own = [(Path(file), line) for file, line in places if Path(file).is_relative_to(workspace / FOLDER)]
        place = f"{own[-1][0].relative_to(workspace)}, line {own[-1][1]}" if own else entry
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{place}: {kind}{message}") from error
    finally:
        sys.dont_write_bytecode = before


def _unused_hooks(module: ModuleType, file: Path) -> str:
    """Describe a definition that is named like a hook but never used. Returns "" if there is none."""
    tree = ast.parse(file.read_bytes())
    defined, used = [], set()
    for statement in tree.body:
        own = _defined_names(statement)
        defined += own
        nodes = [node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Load)]
        used |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        # A local variable may have the name of its own function, as `loss` often does.
        used |= {node.id for node in nodes if isinstance(node, ast.Name)}.difference(own)
    for variable, declaration in vars(module).items():
        if variable == type(declaration).__name__.upper() and hasattr(declaration, "__dataclass_fields__"):
            hooks = {field.name for field in fields(declaration)}
            for name in defined:
                if name.lower() in hooks and name not in used:
                    return (
                        f"defines `{name}`, which would be ignored. "
                        f"Give it to {variable} as `{name.lower()}={name}`, or remove it."
                    )
    return ""


def _defined_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=targets):
            return [target.id for target in targets if isinstance(target, ast.Name)]
        case ast.ClassDef(body=body):  # a network's `loss` is checked when it is built
            return [each.name for each in body if isinstance(each, ast.FunctionDef) and each.name != "loss"]
    return []
