"""The types with which tables and figures are declared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, get_args

QUALITIES = {"hq": "FF++ c23", "lq": "FF++ c40"}  # as reported.csv names them
# protocol: the protocol's own test frames. draws: several balanced draws. shared: the frames that every
# detector can read. few: a few shared frames per video.
FrameChoice = Literal["protocol", "draws", "shared", "few"]
FRAME_CHOICES = get_args(FrameChoice)


class CellSpec(TypedDict, total=False):
    """What a cell shows. The specs of its table, row and column are merged in that order; later keys win."""

    # The run
    protocol: str  # whose data, frames and recipe it is trained with
    model: str  # the protocol's own network, unless given
    options: dict[str, Any]  # of the network; they win over params.yaml
    train_variant: str
    train_method: str  # train on real videos and this method's fakes only
    every_seed: bool
    # The test
    dataset: str  # the data trained on, unless given
    variant: str
    methods: list[str]  # the mean over these methods, each against all real frames
    frames: FrameChoice
    probe: str  # what a figure needs from the network, by its name in engine/runs/probes.py
    # The number
    metric: str  # by its name in metrics/names.py
    percent: bool
    against: list["CellSpec"]  # other runs, for a metric that compares
    # The paper's number, by its keys in reported.csv
    printed: tuple[str, str]  # test and metric
    printed_method: str  # the row's label, unless given
    printed_train: str


@dataclass(frozen=True)
class Table:
    title: str
    every: CellSpec  # what all cells share
    rows: Mapping[str, CellSpec] | Sequence[tuple[str, CellSpec]]  # by label; pairs if a label repeats
    columns: dict[str, CellSpec]
    # The rows that each entry of `compare` gets.
    compare_rows: list[CellSpec] = field(default_factory=lambda: [CellSpec()])
    notes: list[str] = field(default_factory=list)
    corner: str = "Model"  # the heading of the row labels
    paper: str = ""  # with `number`, its place in reported.csv
    number: int = 0

    @property
    def labelled_rows(self) -> list[tuple[str, CellSpec]]:
        return list(self.rows.items() if isinstance(self.rows, Mapping) else self.rows)


@dataclass(frozen=True)
class Figure:
    title: str
    runs: dict[str, CellSpec] = field(default_factory=dict)
    samples: dict[str, tuple[str, CellSpec]] = field(
        default_factory=dict
    )  # (split, spec) of samples that are drawn without a run
    drawing: str = ""  # by its name in report/figures/draw.py
    paper: str = ""
    number: int = 0


TableOrFigure = Table | Figure


@dataclass(frozen=True)
class TableContext:
    """What a table's declaration may know about the workspace."""

    datasets: dict[str, str]  # the titles of the datasets that are set, by name
    train_on: list[str]  # empty if each protocol trains on its own datasets
    training_data: Callable[[str], list[str]]  # the datasets that a protocol trains on here
    methods: dict[str, str]  # the forgery methods in the training data, by title
    variants: list[str]
    compare: dict[str, bool]  # further rows, and whether each is a box detector

    def methods_in_order(self, *titles: str) -> dict[str, str]:
        """Return FaceForensics++'s methods in the order of `titles`.

        With `train_on`, the order is unchanged.
        """
        return self.methods if self.train_on else {title: self.methods[title] for title in titles}
