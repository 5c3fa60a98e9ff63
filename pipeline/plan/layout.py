"""What the report's plan holds: each table and figure, resolved to runs and test sets."""

from typing import Any, NamedTuple

from ..engine.runs.specs import EvaluationSpec, PlanModel, SampleSpec

IN_C23 = " c23"  # follows a dataset's name in `needs`, if the dataset is set and has only c40


class ScoreRef(NamedTuple):
    """Stored scores."""

    run: str
    test: str = ""
    method: str = ""  # only this method's fakes


class Cell(PlanModel):
    metric: str = ""
    percent: bool = False
    probe: str = ""
    needs: list[str] = []  # datasets that are not set, or not in the quality needed
    repeats: list[list[ScoreRef]] = []  # one list per seed or draw, whose sources are averaged
    against: list[ScoreRef] = []
    domain: str = ""  # in-domain or cross-dataset, where the row and column leave it open
    printed: tuple[str, str, str, str] | None = None  # method, train, test and metric in reported.csv

    @property
    def sources(self) -> list[ScoreRef]:
        return [source for repeat in self.repeats for source in repeat] + self.against


class Row(PlanModel):
    label: str
    trained_on: str
    cells: list[Cell]


class ItemLayout(PlanModel):
    title: str
    paper: str
    changed: list[str]  # the settings that differ from the profile and affect this item

    @property
    def cells(self) -> list[Cell]:
        raise NotImplementedError


class TableLayout(ItemLayout):
    number: int
    corner: str  # the heading of the row labels
    columns: list[str]
    printed: list[tuple[str, str] | None]  # each column's test and metric in reported.csv
    rows: list[Row]
    notes: list[str]

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells]


class FigureLayout(ItemLayout):
    drawing: str
    runs: dict[str, Cell]
    samples: dict[str, SampleSpec]
    needs: list[str]

    @property
    def cells(self) -> list[Cell]:
        return list(self.runs.values())


class ReportLayout(PlanModel):
    profile: str
    synthetic: bool
    train_on: list[str]  # empty if each protocol trains on its own datasets
    datasets: list[str]  # the datasets that are cropped
    titles: dict[str, str]  # dataset titles, including those of datasets that are needed but not set
    full_sizes: dict[str, dict[str, int]]  # videos in the whole download, by dataset and split
    protocol_titles: dict[str, str]
    variants: dict[str, dict[str, Any]]  # each one's kind, amount and unit
    seed: int
    blocks: int
    bootstrap: int
    tables: dict[str, TableLayout]
    figures: dict[str, FigureLayout]
    evaluations: dict[str, EvaluationSpec]  # by run
    headline: dict[str, str]  # each detector's run as params.yaml describes it
    changed: list[str]
    files: str  # a hash of reported.csv and the page's templates
    code: str = ""
    entries: list[str] = []
    steps: dict[str, str] = {}
