"""A table as CSV, Markdown and LaTeX. Every cell stays text in each of them."""

import re
from collections.abc import Callable
from pathlib import Path

from ..core.files import write_text
from ..core.spreadsheet import to_csv
from .sheet import Sheet, SheetCell, marked

Lines = list[list[str]]
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "–": "--",
    # After a LaTeX line break, these two would be parsed as its options.
    "[": "{[}",
    "*": "{*}",
} | {character: f"\\{character}" for character in "&%$#_{}"}
# Extra CSV columns beside each table column, written only where some row has a value.
BESIDE: dict[str, Callable[[SheetCell], object]] = {
    "{}, deviation": lambda entry: entry.write(entry.value.deviation),
    "{}, 95% from": lambda entry: entry.bounds[0],
    "{}, 95% to": lambda entry: entry.bounds[1],
    "{}, videos scored": lambda entry: (entry.value.coverage or ("", ""))[0],
    "{}, videos listed": lambda entry: (entry.value.coverage or ("", ""))[1],
    "{}, training": lambda entry: entry.value.at_chance,
    "{}, domain": lambda entry: entry.cell.domain,
    "Paper's {}, quoted": lambda entry: entry.paper.value if entry.paper else "",
    "Paper's {}, quoted deviation": lambda entry: entry.paper.std if entry.paper else "",
    "{}, ours minus paper's": lambda entry: entry.difference.removeprefix("+"),
}


def write_sheet(sheet: Sheet, folder: Path, name: str) -> None:
    for suffix, text in (("csv", csv(sheet)), ("md", markdown(sheet)), ("tex", latex(sheet))):
        write_text(folder / f"{name}.{suffix}", text)


def csv(sheet: Sheet) -> str:
    """Return the table as CSV for programs: a row per method and one number per cell."""
    header = [sheet.corner, "Trained on", "Source"]
    rows: list[list[object]] = [[row.method, row.train, "quoted"] for row in sheet.quoted]
    rows += [[row.label, row.trained_on, "measured"] for row in sheet.measured]

    def add(title: str, quoted: list[str], measured: list[object]) -> None:
        header.append(title)
        for row, cell in zip(rows, [*quoted, *measured], strict=True):
            row.append(cell)

    for n, column in enumerate(sheet.columns):
        entries = [row.entries[n] for row in sheet.measured]
        printed = [row.cells[n] for row in sheet.quoted]
        add(column, [p.value if p else "" for p in printed], [entry.number for entry in entries])
        for title, get in BESIDE.items():
            if any(get(entry) != "" for entry in entries):
                add(title.format(column), [""] * len(printed), [get(entry) for entry in entries])
    quoted_by_row = [row.cells for row in sheet.quoted] + [
        [entry.paper for entry in row.entries] for row in sheet.measured
    ]
    for row, cells in zip(rows, quoted_by_row, strict=True):
        remarks = (remark for printed in cells if printed for remark in printed.noteworthy)
        row += ["; ".join(dict.fromkeys(remarks)), sheet.conditions]
    return to_csv([[*header, "On the quoted numbers", "Basis"], *rows])


def blocks(sheet: Sheet) -> tuple[list[str], list[Lines]]:
    """Return the header and the blocks of lines to display: the quoted methods, then one per measured row."""
    shared = sheet.shared_coverage
    below: dict[str, Callable[[SheetCell], str]] = {
        "95% interval": lambda entry: entry.interval,
        "domain": lambda entry: entry.cell.domain,
        "videos scored": lambda entry: "" if shared else entry.coverage,
        "paper, quoted": lambda entry: marked(entry.paper),
        "difference": lambda entry: entry.difference,
    }
    parts = [[[row.method, row.train, "quoted", *map(marked, row.cells)] for row in sheet.quoted]]
    for row in sheet.measured:
        parts.append([[row.label, row.trained_on, "measured", *(entry.measured for entry in row.entries)]])
        extras = ([title, *map(get, row.entries)] for title, get in below.items())
        parts[-1] += [["", "", *line] for line in extras if any(line[1:])]
    parts.append([["", "", "videos scored", *shared]] if shared else [])
    return [sheet.corner, "Trained on", "", *sheet.columns], [part for part in parts if part]


def markdown(sheet: Sheet) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))

    header, parts = blocks(sheet)
    lines = [[escape(cell) for cell in line] for line in (header, *(line for part in parts for line in part))]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width if n < 3 else "-" * (width - 1) + ":" for n, width in enumerate(widths)])
    table = [
        "| " + " | ".join(f"{cell:{'<' if n < 3 else '>'}{widths[n]}}" for n, cell in enumerate(line)) + " |"
        for line in lines
    ]
    notes = [f"- {escape(note)}" for note in (*sheet.notes, *sheet.data_notes)]
    return "\n".join(
        [f"# {escape(sheet.title)}", "", f"**{escape(sheet.conditions)}**", "", *table, "", *notes, ""]
    )


def latex(sheet: Sheet) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(map(_latex_text, cells)) + r" \\"

    header, parts = blocks(sheet)
    notes = _latex_text(" ".join([*sheet.notes, *sheet.data_notes]))
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex_text(sheet.title)}. \textbf{{{_latex_text(sheet.conditions)}}}}}",
        r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.6\textheight}",
        rf"\begin{{tabular}}{{lll{'r' * len(sheet.columns)}}}",
        r"\toprule",
        line(header),
        *(text for part in parts for text in (r"\midrule", *map(line, part))),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\par\smallskip",
        r"\begin{adjustbox}{minipage=\linewidth, max totalheight=0.28\textheight}",
        rf"\scriptsize\raggedright {notes}\par",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_text(text: str) -> str:
    """Escape text for pdfLaTeX.

    Characters beyond ASCII and accented letters would stop it, so become U+XXXX.
    """
    plain = " ".join(text.split()).translate(str.maketrans(LATEX))
    return re.sub("[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]", lambda found: f"(U+{ord(found[0]):04X})", plain)
