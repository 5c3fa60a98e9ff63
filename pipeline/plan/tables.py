"""The chosen tables and figures, resolved to runs and test sets."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..core.section import is_score_file
from ..engine.runs.specs import SampleSpec
from ..metrics.names import COSTS, WITHOUT_TEST_SET
from ..protocols.papers import PAPERS, find_protocol
from ..protocols.registry import find_tables
from ..protocols.tables import CellSpec, Figure, Table, TableContext, TableOrFigure
from . import layout
from .context import MOST_METHODS, table_context
from .departures import departures
from .layout import IN_C23, Cell, Row, ScoreRef
from .recipes import model_of
from .runs import RunPlanner


@dataclass
class TablePlanner:
    """Resolving a table or figure adds the runs and tests that it needs to `planner`."""

    planner: RunPlanner
    tables: dict[str, layout.TableLayout] = field(default_factory=dict)
    figures: dict[str, layout.FigureLayout] = field(default_factory=dict)
    headline: dict[str, str] = field(default_factory=dict)
    # Cells that use a paper's detector with no options of their own.
    plain_runs: list[CellSpec] = field(default_factory=list)

    @cached_property
    def context(self) -> TableContext:
        return table_context(self.planner.workspace)

    def resolve(self) -> None:
        for name, item in find_tables(self.planner.workspace.settings.tables, self.context).items():
            if isinstance(item, Table):
                self.tables[name] = self._table(item)
            else:
                self.figures[name] = self._figure(item)
        for spec in list(self.plain_runs):
            self._add_headline(spec)

    def _table(self, table: Table) -> layout.TableLayout:
        rows = [(label, CellSpec(printed_method=label) | spec) for label, spec in table.labelled_rows]
        for spec in table.compare_rows if table.paper else ():
            self._add_headline(table.every | spec)
        for name, finds_boxes in self.context.compare.items() if "protocol" in table.every else ():
            fits = finds_boxes == find_protocol(table.every["protocol"]).finds_boxes
            if fits and all(model_of(table.every | spec) != name for _, spec in rows):
                added = table.compare_rows[:1] if is_score_file(name) else table.compare_rows
                rows += [(name, spec | CellSpec(model=name)) for spec in added]
        specs = [[table.every | row | column for column in table.columns.values()] for _, row in rows]
        quoting = table.paper and not self.context.train_on
        return layout.TableLayout(
            title=_title(table, "Table"),
            paper=table.paper,
            number=table.number,
            corner=table.corner,
            changed=departures(self.planner, [spec for row in specs for spec in row]),
            columns=list(table.columns),
            printed=[spec.get("printed") if quoting else None for spec in table.columns.values()],
            rows=[
                Row(
                    label=self._label(label, table.every | row),
                    trained_on=self._trained_on(cells),
                    cells=[self._cell(spec, bool(quoting)) for spec in cells],
                )
                for (label, row), cells in zip(rows, specs, strict=True)
            ],
            notes=[*table.notes, *self._on_methods(specs)],
        )

    def _figure(self, figure: Figure) -> layout.FigureLayout:
        samples = {label: self._sample(split, spec) for label, (split, spec) in figure.samples.items()}
        runs = {label: self._cell(spec) for label, spec in figure.runs.items()}
        lacks = {label: self._needs((sample.rules, sample.rule.variant)) for label, sample in samples.items()}
        needs = [name for names in lacks.values() for name in names]
        # A drawing needs all its samples. Without one, each sample is a row of its own.
        drawn = {} if needs and figure.drawing else {key: samples[key] for key in samples if not lacks[key]}
        return layout.FigureLayout(
            title=_title(figure, "Figure"),
            paper=figure.paper,
            drawing=figure.drawing,
            changed=departures(
                self.planner, [*figure.runs.values(), *(spec for _, spec in figure.samples.values())]
            ),
            runs=runs,
            samples=drawn,
            needs=list(dict.fromkeys(needs or [name for cell in runs.values() for name in cell.needs])),
        )

    def _sample(self, split: str, spec: CellSpec) -> SampleSpec:
        if split != "test":
            return self.planner.sampler.training(spec, split, self.planner.workspace.settings.seed)
        [test] = self.planner.sampler.tests(spec).values()
        return test.sample

    def _cell(self, spec: CellSpec, quoting: bool = False) -> Cell:
        cell = Cell(
            metric=spec.get("metric", ""), percent=spec.get("percent", False), probe=spec.get("probe", "")
        )
        if quoting and "printed" in spec and spec.get("printed_method"):
            cell.printed = (spec["printed_method"], spec.get("printed_train", ""), *spec["printed"])
        outside = is_score_file(model_of(spec))
        trained = [] if outside else self.context.training_data(spec["protocol"])
        tested = self.planner.sampler.tested_datasets(spec)
        cell.needs = self._needs(
            *(
                (trained, (spec | other).get("train_variant", "hq"))
                for other in [CellSpec(), *spec.get("against", [])]
            ),
            (tested, spec.get("variant", "hq")),
        )
        if spec.get("frames") in ("shared", "few") and trained and "against" not in spec:
            cell.domain = "in-domain" if tested[0] in trained else "cross-dataset"
        if not cell.needs:
            cell.repeats = self._sources(spec)
            cell.against = [self._sources(spec | other)[0][0] for other in spec.get("against", [])]
        return cell

    def _sources(self, spec: CellSpec) -> list[list[ScoreRef]]:
        metric, repeats = spec.get("metric", ""), []
        tests = self.planner.sampler.tests(spec)
        if model_of(spec) == spec["protocol"] and spec["protocol"] in PAPERS and "options" not in spec:
            self.plain_runs.append(spec)
        for evaluation in self.planner.runs(spec):
            run = evaluation.run
            evaluation.timed |= metric in COSTS
            if "probe" in spec:
                [test] = tests.values()
                evaluation.probes[spec["probe"]] = run.train if spec["probe"] == "augmented" else test.sample
            if not metric or metric in WITHOUT_TEST_SET:
                repeats.append([ScoreRef(run.name)])
                continue
            evaluation.tests |= tests
            repeats += [
                [ScoreRef(run.name, name, method) for method in spec.get("methods", [""])] for name in tests
            ]
        return repeats

    def _add_headline(self, spec: CellSpec) -> None:
        """Add the protocol's run with params.yaml's options, and its test on the data it trains on."""
        if spec["protocol"] not in self.headline:
            variant, method = spec.get("train_variant", "hq"), spec.get("train_method", "")
            trained = CellSpec(protocol=spec["protocol"], train_variant=variant, train_method=method)
            cell = self._cell(trained | CellSpec(metric="auc", variant=variant))
            if cell.repeats:
                self.headline[spec["protocol"]] = cell.sources[0].run

    def _on_methods(self, specs: list[list[CellSpec]]) -> list[str]:
        by_method = any(spec.get("methods") for row in specs for spec in row)
        if self.context.train_on and by_method and len(self.context.methods) == MOST_METHODS:
            return [f"Only the commonest methods are shown, at most {MOST_METHODS}."]
        return []

    def _needs(self, *wanted: tuple[Iterable[str], str]) -> list[str]:
        """Return what is missing of the datasets, each of which is wanted in a variant."""
        lacking = [
            name + IN_C23 * (name in self.context.datasets)
            for datasets, variant in wanted
            for name in datasets
            if name not in self.context.datasets or not self.planner.workspace.has_variant(name, variant)
        ]
        return list(dict.fromkeys(lacking))

    def _label(self, label: str, spec: CellSpec) -> str:
        """Return a row's label, with the network options that params.yaml changes."""
        if is_score_file(label):
            twins = [name for name in self.context.compare if Path(name).name == Path(label).name]
            return label if len(twins) > 1 else Path(label).name
        if "protocol" not in spec or "against" in spec:
            return label
        changes = self.planner.networks.changes(model_of(spec))
        shown = [
            f"{key}={changes[key]}" for key in changes if key not in ("pretrained", *spec.get("options", {}))
        ]
        return f"{label} ({', '.join(shown)})" if shown else label

    def _trained_on(self, specs: list[CellSpec]) -> str:
        if len({spec["protocol"] for spec in specs}) > 1:
            return ""
        if is_score_file(model_of(specs[0])):
            return "unknown: scores from outside code"
        data = " + ".join(
            map(self.planner.workspace.short_title, self.context.training_data(specs[0]["protocol"]))
        )
        qualities = " or ".join(dict.fromkeys(spec.get("train_variant", "hq").upper() for spec in specs))
        method = specs[0].get("train_method", "")
        short = {name: title for title, name in self.context.methods.items() if name}
        return f"{data} {qualities} {short.get(method, method)}".strip()


def _title(item: TableOrFigure, kind: str) -> str:
    return f"{item.paper}, {kind} {item.number}: {item.title}" if item.paper else item.title
