"""Finding the tables and figures that params.yaml names."""

from collections.abc import Sequence
from types import FunctionType
from typing import Any

from ..core.errors import InputError
from ..core.notes import suggest
from ..core.plugins import load_plugin, plugin_entry, plugin_names
from ..metrics.names import COMPARING, METRICS, ONLY_FOR_BOXES
from . import beyond
from .papers import PAPERS, find_protocol
from .tables import FRAME_CHOICES, CellSpec, Table, TableContext, TableOrFigure


def find_tables(names: Sequence[str], context: TableContext) -> dict[str, TableOrFigure]:
    """Return the named tables and figures in the report's order. `all` means every built-in one."""
    declarations = [*(paper.declare for paper in PAPERS.values()), beyond.declare]
    built_in = {name: item for declare in declarations for name, item in declare(context).items()}
    chosen = {name: item for name, item in built_in.items() if "all" in names or name in names}
    for name in dict.fromkeys([*chosen, *names]):
        if name != "all" and (table := _load_table(name, context)):
            chosen[name] = table
        elif name not in ("all", *built_in):
            advice = suggest(name, ["all", *built_in, *plugin_names()])
            raise InputError(f"params.yaml: tables names {name}. {advice}")
    return chosen


def _load_table(name: str, context: TableContext) -> Table | None:
    declared: Any = load_plugin(name, Table, FunctionType)
    if declared is None:
        return None
    table = declared(context) if callable(declared) else declared
    if not isinstance(table, Table):
        raise InputError(f"{plugin_entry(name)}: TABLE must return a Table, not {type(table).__name__}.")
    if not (table.rows and table.columns):
        raise InputError(f"{plugin_entry(name)}: the table needs at least one row and one column.")
    for label, row in table.labelled_rows:
        for title, column in table.columns.items():
            if problem := _problem(table.every | row | column, context):
                raise InputError(f"{plugin_entry(name)}, row {label}, column {title}: {problem}")
    return table


def _problem(spec: CellSpec, context: TableContext) -> str:
    for key in spec.keys() - CellSpec.__optional_keys__:
        return f"a cell has no key {key}. {suggest(key, sorted(CellSpec.__optional_keys__))}"
    for key in {"protocol", "metric"} - spec.keys():
        return f"nothing gives the cell its {key}."
    variants = ["hq", *context.variants]
    choices = {"metric": METRICS, "frames": FRAME_CHOICES, "variant": variants, "train_variant": variants}
    for key, known in choices.items():
        if key in spec and spec.get(key) not in known:
            return f"there is no {key} {spec.get(key)}. {suggest(str(spec.get(key)), known)}"
    metric = spec["metric"]
    if metric in ONLY_FOR_BOXES and not find_protocol(spec["protocol"]).finds_boxes:
        return f"{metric} is for box detectors."
    if (metric in COMPARING) != bool(spec.get("against")):
        return f"`against` goes with the metrics {', '.join(COMPARING)}, and they need it."
    return ""
