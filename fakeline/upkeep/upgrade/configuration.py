"""Bringing params.yaml, dvc.yaml, the ignore lists and DVC's settings up to date."""

import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.datasets.registry import BUILT_IN
from fakeline.template import FILES, TEMPLATE

IGNORE_LISTS = (".gitignore", ".dvcignore", ".dvc/.gitignore")
OLD_IGNORED = ("/results/*", "!/results/metrics.json")  # 0.2.0 kept the tables out of git
OLD_VARS = ("per_dataset", "per_detector")
OLD_CODE = re.compile(r"(?<![\w./-])(\./)?(models|pipeline|stages)([./]\w|$)")


def template(name: str) -> str:
    return (TEMPLATE / FILES[name]).read_text(encoding="utf-8")


def read(home: Path, name: str) -> str:
    try:
        return (home / name).read_text(encoding="utf-8") if (home / name).exists() else ""
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as that first.") from None


def new_ignore_list(name: str, text: str) -> str:
    """The template's lines come first, so that the user's exceptions to them still hold."""
    lines = [line for line in text.splitlines() if line not in OLD_IGNORED]
    missing = [line for line in template(name).splitlines() if line not in lines]
    return "".join(f"{line}\n" for line in [*missing, *lines])


def new_dvc_config(text: str) -> str:
    """Replace 0.2.0's kinds of link, unless the user has chosen others."""
    old = 'type = "hardlink,copy"'
    return text.replace(old, 'type = "hardlink,symlink,copy"') or template(".dvc/config")


def new_params(text: str, own_datasets: Collection[str]) -> str:
    """List every dataset under `datasets`, in lower case. DVC now takes its stages' names from there."""
    params = _load(text, "params.yaml")
    before = repr(params)
    _lower_keys(params, ["datasets"])
    if not params.get("datasets"):
        params["datasets"] = CommentedMap()
    if not isinstance(datasets := params["datasets"], CommentedMap):
        raise InputError("params.yaml: datasets must have lines of the form `name: path`. Mend it first.")
    _lower_keys(datasets, [str(name).lower() for name in datasets])
    for position, name in enumerate([*BUILT_IN, *own_datasets]):
        if name not in datasets:
            datasets.insert(min(position, len(datasets)), name, None)
    return text if repr(params) == before else _dump(params)


def new_stages(text: str) -> str:
    """Return the template's dvc.yaml, with the user's own stages, plots, vars and other sections."""
    old, new = _load(text, "dvc.yaml"), _load(template("dvc.yaml"), "dvc.yaml")
    before = repr(new)
    for name, stage in _own_stages(old).items():
        new["stages"][name] = stage
    for plot in old.get("plots") or []:
        if plot not in new["plots"]:
            same_title = [ours for ours in new["plots"] if isinstance(plot, dict) and [*ours] == [*plot]]
            for ours in same_title:
                new["plots"].remove(ours)
            new["plots"].append(plot)
    for key in old:
        if key not in ("stages", "plots", "vars"):
            new[key] = old[key]
    unused = [name for name in OLD_VARS if name not in repr(new)]
    variables = old.get("vars") or []
    for entry in variables:
        for name in unused if isinstance(entry, dict) else ():
            entry.pop(name, None)
    if any(variables):
        new.insert(0, "vars", [entry for entry in variables if entry])
    return template("dvc.yaml") if repr(new) == before else _dump(new)


def stages_that_use_old_code(text: str) -> list[str]:
    def words(value: Any) -> list[str]:
        if isinstance(value, dict):
            value = [*value, *value.values()]
        return [word for item in value for word in words(item)] if isinstance(value, list) else [str(value)]

    stages = _own_stages(_load(text, "dvc.yaml"))
    return [name for name, stage in stages.items() if any(map(OLD_CODE.search, words(stage)))]


def without_datasets(text: str, names: Collection[str]) -> str:
    """Return an old dvc.yaml without the places that register these datasets."""
    for name in map(re.escape, names):
        text = re.sub(rf"(?m)^ *- cache/(shard|resample)/{name} *\n", "", text)
        text = re.sub(rf"(per_dataset: \[[^]]*?)(, *{name}(?= *[],])|(?<=\[){name}, *)", r"\1", text)
    return text


def loses_edits(released: str, old: str, new: str) -> bool:
    """Whether the user changed Fakeline's stages in dvc.yaml, or wrote comments that the new one lacks."""

    def ours(text: str) -> list[Any]:
        loaded = _load(text, "dvc.yaml")
        entries = [entry for entry in loaded.get("vars") or [] if isinstance(entry, dict)]
        own = _own_stages(loaded)
        stages = {name: stage for name, stage in loaded["stages"].items() if name not in own}
        return [stages, [entry[name] for entry in entries for name in OLD_VARS if name in entry]]

    comments = re.findall(r"#.*\S", old)
    return ours(released) != ours(old) or any(line not in released + new for line in comments)


def _own_stages(loaded: CommentedMap) -> dict[str, Any]:
    ours = _load(template("dvc.yaml"), "dvc.yaml")["stages"]
    return {name: stage for name, stage in loaded["stages"].items() if name not in ours}


def _lower_keys(section: CommentedMap, names: Collection[str]) -> None:
    for position, key in enumerate(list(section)):
        if (lower := str(key).lower()) != key and lower in names:
            if lower in section:
                raise InputError(f"params.yaml: {lower} is set twice, in different letter case.")
            comment = section.ca.items.pop(key, None)
            section.insert(position, lower, section.pop(key))
            if comment:
                section.ca.items[lower] = comment


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _load(text: str, name: str) -> CommentedMap:
    try:
        loaded = _yaml().load(text)
    except YAMLError as error:
        raise InputError(f"{name} cannot be read. Mend it first: {error}") from None
    if not isinstance(loaded, CommentedMap | None):
        raise InputError(f"{name} must have lines of the form `name: value`. Mend it first.")
    return loaded or CommentedMap()


def _dump(value: CommentedMap) -> str:
    _yaml().dump(value, stream := io.StringIO())
    return stream.getvalue()
