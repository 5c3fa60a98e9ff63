"""The chosen tables and figures, resolved to runs and test sets."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..datasets import TITLES
from ..errors import InputError
from ..papers.declaration import FFPP_METHODS, Ask, Exhibit, Figure, Scope, Table, is_score_file
from ..papers.listing import declare_all
from ..report import layout
from ..report.layout import Cell, Row, Source
from ..runs.work import Sample
from .departures import departures
from .runs import RunPlanner, model_of
from .section import suggest

TIMED = ("latency_ms", "seconds", "gflops", "deployed_gflops")
UNTESTED = ("", "parameters", *TIMED)  # metrics that need no test set


@dataclass
class ExhibitPlanner:
    """Resolving an exhibit adds what it needs to `planner`."""

    planner: RunPlanner
    tables: dict[str, layout.Table] = field(default_factory=dict)
    figures: dict[str, layout.Figure] = field(default_factory=dict)
    headline: dict[str, str] = field(default_factory=dict)
    plain_runs: list[Ask] = field(default_factory=list)  # asked for with no options of their own

    @cached_property
    def scope(self) -> Scope:
        workspace = self.planner.workspace
        compare = {name: self.planner.networks.finds_boxes(name) for name in workspace.settings.compare}
        return replace(workspace.scope, compare=compare)

    def resolve(self) -> None:
        declared, wanted = declare_all(self.scope), self.planner.workspace.settings.tables
        for name in set(wanted) - {"all", *declared}:
            raise InputError(f"params.yaml: tables names {name}. {suggest(name, ['all', *declared])}")
        for name, exhibit in declared.items():
            if "all" in wanted or name in wanted:
                if isinstance(exhibit, Table):
                    self.tables[name] = self._table(exhibit)
                else:
                    self.figures[name] = self._figure(exhibit)
        for ask in list(self.plain_runs):
            self._add_headline(ask)

    def _table(self, table: Table) -> layout.Table:
        rows = [(label, Ask(printed_method=label) | ask) for label, ask in table.rows]
        for ask in table.open_rows:
            self._add_headline(table.every | ask)
        for name, finds_boxes in self.scope.compare.items():
            fits = table.open_rows and finds_boxes == (table.every["protocol"] == "yolov9_arc")
            if fits and all(model_of(table.every | ask) != name for _, ask in rows):
                open_rows = table.open_rows[:1] if is_score_file(name) else table.open_rows
                rows += [(name, ask | Ask(model=name)) for ask in open_rows]
        asks = [[table.every | row | column for column in table.columns.values()] for _, row in rows]
        quoting = table.paper and not self.scope.own
        return layout.Table(
            title=_title(table, "Table"),
            paper=table.paper,
            number=table.number,
            corner=table.corner,
            changed=departures(self.planner, [ask for row in asks for ask in row]),
            columns=list(table.columns),
            printed=[ask.get("printed") if quoting else None for ask in table.columns.values()],
            rows=[
                Row(
                    label=self._label(label, table.every | row),
                    trained_on=self._trained_on(cells),
                    cells=[self._cell(ask, bool(quoting)) for ask in cells],
                )
                for (label, row), cells in zip(rows, asks, strict=True)
            ],
            notes=[*table.notes, *self._on_methods(asks)],
        )

    def _figure(self, figure: Figure) -> layout.Figure:
        samples = {label: self._sample(split, ask) for label, (split, ask) in figure.samples.items()}
        runs = {label: self._cell(ask) for label, ask in figure.runs.items()}
        needs = self._absent(name for sample in samples.values() for name in sample.rules)
        return layout.Figure(
            title=_title(figure, "Figure"),
            paper=figure.paper,
            changed=departures(
                self.planner, [*figure.runs.values(), *(a for _, a in figure.samples.values())]
            ),
            runs=runs,
            samples={} if needs else samples,
            needs=needs or self._absent(name for cell in runs.values() for name in cell.needs),
        )

    def _sample(self, split: str, ask: Ask) -> Sample:
        if split != "test":
            return self.planner.sampler.training(ask, split, self.planner.workspace.settings.seed)
        [test] = self.planner.sampler.tests(ask).values()
        return test.sample

    def _cell(self, ask: Ask, quoting: bool = False) -> Cell:
        cell = Cell(
            metric=ask.get("metric", ""), percent=ask.get("percent", False), probe=ask.get("probe", "")
        )
        if quoting and "printed" in ask and ask.get("printed_method"):
            cell.printed = (ask["printed_method"], ask.get("printed_train", ""), *ask["printed"])
        outside = is_score_file(model_of(ask))
        trained = [] if outside else self.scope.training_data(ask["protocol"])
        tested = self.planner.sampler.tested_datasets(ask)
        cell.needs = self._absent([*trained, *tested])
        if ask.get("frames") in ("shared", "few") and trained and "against" not in ask:
            cell.domain = "in-domain" if tested[0] in trained else "cross-dataset"
        if not cell.needs:
            cell.repeats = self._sources(ask)
            cell.against = [self._sources(ask | other)[0][0] for other in ask.get("against", [])]
        return cell

    def _sources(self, ask: Ask) -> list[list[Source]]:
        metric, repeats = ask.get("metric", ""), []
        tests = self.planner.sampler.tests(ask)
        if model_of(ask) == ask["protocol"] and "options" not in ask:
            self.plain_runs.append(ask)
        for evaluation in self.planner.runs(ask):
            run = evaluation.run
            evaluation.timed |= metric in TIMED
            if "probe" in ask:
                [test] = tests.values()
                evaluation.probes[ask["probe"]] = run.train if ask["probe"] == "augmented" else test.sample
            if metric in UNTESTED:
                repeats.append([Source(run.name)])
                continue
            evaluation.tests |= tests
            repeats += [
                [Source(run.name, name, method) for method in ask.get("methods", [""])] for name in tests
            ]
        return repeats

    def _add_headline(self, ask: Ask) -> None:
        """The run that params.yaml describes is always trained, and tested on the data that it knows."""
        if ask["protocol"] not in self.headline:
            variant, method = ask.get("train_variant", "hq"), ask.get("train_method", "")
            trained = Ask(protocol=ask["protocol"], train_variant=variant, train_method=method)
            cell = self._cell(trained | Ask(metric="auc", variant=variant))
            if cell.repeats:
                self.headline[ask["protocol"]] = cell.sources[0].run

    def _on_methods(self, asks: list[list[Ask]]) -> list[str]:
        by_method = any(ask.get("methods") for row in asks for ask in row)
        if self.scope.own and by_method and len(self.scope.methods) == len(FFPP_METHODS):
            return [f"Only the commonest methods are shown, at most {len(FFPP_METHODS)}."]
        return []

    def _absent(self, datasets: Iterable[str]) -> list[str]:
        return [name for name in dict.fromkeys(datasets) if name not in self.scope.datasets]

    def _label(self, label: str, ask: Ask) -> str:
        """A row says how params.yaml has changed its network."""
        if is_score_file(label):
            twins = [name for name in self.scope.compare if Path(name).name == Path(label).name]
            return label if len(twins) > 1 else Path(label).name
        if "protocol" not in ask or "against" in ask:
            return label
        changes = self.planner.networks.changes(model_of(ask))
        shown = [
            f"{key}={changes[key]}" for key in changes if key not in ("pretrained", *ask.get("options", {}))
        ]
        return f"{label} ({', '.join(shown)})" if shown else label

    def _trained_on(self, asks: list[Ask]) -> str:
        if len({ask["protocol"] for ask in asks}) > 1:
            return ""
        if is_score_file(model_of(asks[0])):
            return "unknown: scores from outside code"
        data = " + ".join(TITLES[name] for name in self.scope.training_data(asks[0]["protocol"]))
        qualities = " or ".join(dict.fromkeys(ask.get("train_variant", "hq").upper() for ask in asks))
        method = asks[0].get("train_method", "")
        short = {} if self.scope.own else {name: title for title, name in FFPP_METHODS.items()}
        return f"{data.replace(TITLES['ffpp'], 'FF++')} {qualities} {short.get(method, method)}".strip()


def _title(exhibit: Exhibit, kind: str) -> str:
    return f"{exhibit.paper}, {kind} {exhibit.number}: {exhibit.title}" if exhibit.paper else exhibit.title
