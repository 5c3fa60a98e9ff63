"""The terms in which tables and figures are declared."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

DETECTORS = {"famdnet": "FAMDnet", "fmsi": "FMSI", "yolov9_arc": "YOLOv9-ARC", "spectranet": "SpectraNet"}
FFPP_METHODS = {"DF": "Deepfakes", "F2F": "Face2Face", "FS": "FaceSwap", "NT": "NeuralTextures"}
QUALITIES = {"hq": "FF++ c23", "lq": "FF++ c40"}  # as reported.csv names them
POOLED = ("ffpp", "celebdf", "dfdc")


def is_score_file(name: str) -> bool:
    """Whether an entry of `compare` names scores from outside code, not a network."""
    return name.lower().endswith(".csv")


class CellSpec(TypedDict, total=False):
    """What a cell shows. A cell's is its table's, its row's and its column's together."""

    # The run
    protocol: str  # whose data, sampling and recipe: a key of DETECTORS
    model: str  # the protocol's own network, unless given
    options: dict[str, Any]  # of the network; they win over params.yaml
    train_variant: str
    train_method: str  # train on real videos and this method's fakes only
    every_seed: bool
    # The test
    dataset: str  # the data trained on, unless given
    variant: str
    methods: list[str]  # the mean over these methods, each against all real frames
    # The protocol's own frames; several balanced draws; those that every detector reads; a few of those.
    frames: Literal["protocol", "draws", "shared", "few"]
    probe: str  # what a figure needs from the network, by its name in evaluation/probes.py
    # The number
    metric: str  # by its name in report/cells.py
    percent: bool
    against: list["Ask"]  # other runs, for a metric that compares
    # The paper's number, by its keys in reported.csv
    printed: tuple[str, str]  # test and metric
    printed_method: str  # the row's label, unless given
    printed_train: str


@dataclass(frozen=True)
class Table:
    title: str
    every: CellSpec
    rows: list[tuple[str, CellSpec]]
    columns: dict[str, CellSpec]
    # The rows that params.yaml describes. The paper's detector has them, and so has each of `compare`.
    open_rows: list[CellSpec] = field(default_factory=lambda: [CellSpec()])
    notes: list[str] = field(default_factory=list)
    corner: str = "Model"  # what the rows are
    paper: str = ""  # with `number`, its place in reported.csv
    number: int = 0


@dataclass(frozen=True)
class Figure:
    title: str
    runs: dict[str, CellSpec] = field(default_factory=dict)
    samples: dict[str, tuple[str, CellSpec]] = field(
        default_factory=dict
    )  # splits, for a figure of the data alone
    paper: str = ""
    number: int = 0


Exhibit = Table | Figure


@dataclass(frozen=True)
class TableContext:
    """What the declarations need to know of the workspace."""

    own: bool  # every detector trains on the user's own data
    datasets: list[str]  # that are present
    methods: dict[str, str]  # of forgery in the training data, by their titles
    variants: list[str]
    compare: dict[str, bool]  # further rows, and whether each is a box detector

    def training_data(self, protocol: str) -> list[str]:
        if self.own:
            return ["own"]
        if protocol == "spectranet":
            return [name for name in POOLED if name in self.datasets] or [POOLED[0]]
        return ["dfdc" if protocol == "yolov9_arc" else "ffpp"]

    def methods_in_order(self, *titles: str) -> dict[str, str]:
        """FaceForensics++'s methods in a paper's order. The user's own keep theirs."""
        return self.methods if self.own else {title: self.methods[title] for title in titles}
