"""Finding what still needs the user's hand after an upgrade. The current folder must be the workspace."""

import ast
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from fakeline.pipeline.core.errors import InputError, first_line
from fakeline.pipeline.core.plugins import plugin_entry
from fakeline.pipeline.datasets.registry import find_dataset
from fakeline.pipeline.engine.methods import create_network, find_method
from fakeline.pipeline.plan.params import load_settings
from fakeline.pipeline.preprocess.degradations.kinds import find_degradation

from .old_code import FOLDERS


def plugin_problems(kind: str, name: str) -> Iterator[str]:
    """Load a plug-in as the stages would. A method's miniature network is built too."""
    if not (entry := plugin_entry(name)):
        yield f"{name} cannot be a plug-in's name. Rename its file in plugins/, and its uses in params.yaml."
        return
    try:
        if kind == "METHOD":
            create_network(name, **find_method(name).miniature)
        elif kind == "DATASET":
            find_dataset(name)
        else:
            find_degradation(name)
    except InputError as error:
        yield f"{entry} does not load. {error}"
    except Exception as error:
        yield f"{entry} does not build its network. {type(error).__name__}: {first_line(error)}"


def source_problems(path: str) -> Iterator[str]:
    """Report what loading does not show, such as an import inside a function."""
    for node in ast.walk(ast.parse(Path(path).read_bytes())):
        if isinstance(node, ast.Name) and node.id == "__file__" and path.count("/") == 1:
            yield f"{path}, line {node.lineno} uses `__file__`, and the files beside it have not moved."
        elif isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + alias.name for alias in node.names):
                top = name.partition(".")[0]
                if top in FOLDERS or (top == "fakeline" and not _exists(name.removesuffix(".*"))):
                    yield f"{path}, line {node.lineno} imports {name}, which this release does not have."


def settings_problems() -> Iterator[str]:
    try:
        load_settings(Path("params.yaml"))
    except InputError as error:
        yield from str(error).splitlines()


def _exists(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    try:
        return bool(module and hasattr(import_module(module), attribute)) or bool(import_module(name))
    except ImportError:
        return False
