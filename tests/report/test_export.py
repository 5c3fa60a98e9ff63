import csv as csv_module
import io

import pytest

from fakeline.pipeline.plan.layout import Cell
from fakeline.pipeline.report.cells import Value
from fakeline.pipeline.report.export import csv, latex, markdown
from fakeline.pipeline.report.quoted import QuotedNumber
from fakeline.pipeline.report.sheet import MeasuredRow, Sheet, SheetCell
from tests.latex import compile_tables

PAPER = QuotedNumber("m", "", "t", "AUC", "90.0", "", ("ours", "SUSPECT: swapped"))
ENTRY = SheetCell(Cell(metric="auc", percent=True), Value(number=50, deviation=1, coverage=(3, 4)), PAPER)
LABELS = ["a_b | c", "=1+1", "[x]", "*y", '换脸 é "q" 100% #1 ~^$&{}<>\\']
SHEET = Sheet(
    "Table",
    "SYNTHETIC DATA.",
    ["AUC (%)"],
    [],
    [MeasuredRow(label, "own", [ENTRY]) for label in LABELS],
    [r"\input{x} & <b>"],
    [],
    "Model",
)


def test_text_stays_text():
    assert r"| a\_b \| c " in markdown(SHEET)
    assert r"\<b\>" in markdown(SHEET)
    assert r"AUC (\%)" in latex(SHEET)
    assert r"\textbackslash{}input\{x\} \&" in latex(SHEET)
    assert "\n'=1+1," in csv(SHEET)


def test_the_papers_number_and_the_difference_stand_beside_ours():
    row = next(csv_module.DictReader(io.StringIO(csv(SHEET))))
    expected = {
        "AUC (%)": "50.00",
        "Paper's AUC (%), quoted": "90.0",
        "AUC (%), ours minus paper's": "-40.00",
    }
    assert expected.items() <= row.items()
    assert all(text in markdown(SHEET) for text in ("50.00 ± 1.00", r"90.0\*", "-40.00", "3 of 4"))


def test_every_format_says_what_the_numbers_rest_on():
    assert all("SYNTHETIC DATA." in write(SHEET) for write in (csv, markdown, latex))


@pytest.mark.slow
def test_any_label_compiles(tmp_path):
    (tmp_path / "odd.tex").write_text(latex(SHEET))
    assert compile_tables([tmp_path / "odd.tex"], tmp_path).stat().st_size
