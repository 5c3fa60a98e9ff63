"""Reading params.yaml, with errors that name the key."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError

from ..core.errors import InputError
from ..core.notes import suggest
from ..datasets.registry import is_layout
from ..protocols.papers import PAPERS
from .settings import Sampling, Settings, Variant
from .training_settings import Training

# The sections whose keys users choose, and the model of each key's value.
NAMED_SECTIONS: dict[str, type[BaseModel]] = {"variants": Variant, "frames": Sampling, "train": Training}
ABBREVIATIONS = {"lr": "learning_rate", "wd": "weight_decay", "bs": "batch_size"}


def load_settings(path: Path) -> Settings:
    try:
        written = YAML(typ="safe", pure=True).load(path)  # as DVC does; PyYAML would read 1e-4 as text
        settings = Settings.model_validate(written := _tidy(written or {}))
    except ValidationError as error:
        raise InputError(
            "\n".join(f"{path.name}: {_explain(problem)}" for problem in error.errors())
        ) from None
    except (YAMLError, ValueError) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None
    for key in _switches_for_numbers(written, settings.model_dump()):
        raise InputError(f"{path.name}: {key} is true or false, where a number is expected.")
    return settings


def _switches_for_numbers(written: Any, read: Any, key: str = "") -> Iterator[str]:
    """Yield the keys that have a boolean where a number is expected, since pydantic reads true as 1."""
    if isinstance(written, bool) and not isinstance(read, bool):
        yield key.lstrip(".")
    elif isinstance(written, dict):
        for name in written.keys() & read.keys():
            yield from _switches_for_numbers(written[name], read[name], f"{key}.{name}")
    elif isinstance(written, list):
        for pair in zip(written, read, strict=False):
            yield from _switches_for_numbers(*pair, key)


def _tidy(value: Any, parent: str = "") -> Any:
    """Lower-case the keys, and drop empty values so that they take their defaults."""
    if not isinstance(value, dict):
        return value
    keys = [str(key).lower() for key in value]
    if twice := {key for key in keys if keys.count(key) > 1}:
        raise ValueError(f"{min(twice)} is set twice, in different letter case")
    if parent == "datasets":  # keep datasets without a path, and the letter case that DVC's stages use
        return {str(name): _tidy(item) or {} for name, item in value.items()}
    items = zip(keys, value.values(), strict=True)
    return {key: _tidy(item, key) for key, item in items if item not in (None, "")}


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    # Where users can name subsections, pydantic reports a mistyped setting as a malformed subsection.
    mistyped = problem["type"] == "model_type" and problem["loc"][:-1] in (("frames",), ("train",))
    if problem["type"] == "extra_forbidden" or (mistyped and not _has_section(str(problem["loc"][-1]))):
        name, known = str(problem["loc"][-1]), _keys_beside(problem["loc"])
        return f"{key} is not a setting. {suggest(ABBREVIATIONS.get(name, name), known)}"
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "model_type":
        message = "expected lines of the form `name: value`"
    value = "" if isinstance(problem["input"], dict) else f" is {problem['input']!r}"
    return f"{key}{value}: {message}" if key else message


def _has_section(name: str) -> bool:
    return name in PAPERS or is_layout(name)


def _keys_beside(location: tuple[int | str, ...]) -> list[str]:
    if len(location) > 2 and location[0] in NAMED_SECTIONS:
        return list(NAMED_SECTIONS[str(location[0])].model_fields)
    section: BaseModel = Settings()
    for key in location[:-1]:
        section = getattr(section, str(key))
    return list(type(section).model_fields)
