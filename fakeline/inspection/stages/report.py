"""What the report holds, and what it had to leave out."""

from itertools import chain

import pandas as pd

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.core.text import counted
from fakeline.pipeline.report.pages.page import embed

from ..page import Page
from ..request import Request


def show(page: Page, request: Request) -> None:
    results = request.stored.home / "results"
    if not (results / "report.html").exists():
        page.warn("The stage report has not finished. `dvc repro` runs it.")
        page.say("`fakeline inspect evaluate` shows the scores so far.")
        return
    request.stored.mark_if_outdated(page, "report")
    metrics = read_json(results / "metrics.json")
    page.say(metrics.pop("basis"))
    tables, figures = sorted(results.glob("tables/*.csv")), sorted(results.glob("figures/*.png"))
    page.say(
        f"{counted(len(tables), 'table')} and {counted(len(figures), 'figure')}, all in results/report.html."
    )

    if undrawn := sorted(results.glob("figures/*.txt")):
        page.heading("Not drawn", 2)
        causes = [file.read_text(encoding="utf-8").splitlines()[-1] for file in undrawn]
        page.table(pd.DataFrame({"figure": [file.stem for file in undrawn], "cause": causes}))
    page.heading("Metrics", 2)
    by_detector = pd.DataFrame(
        {name: pd.Series(values, dtype=object) for name, values in metrics.items() if values}
    )
    page.table(by_detector.reindex(list(dict.fromkeys(chain(*metrics.values())))).reset_index(names="metric"))
    page.heading("Figures", 2)
    page.say(", ".join(file.stem for file in figures) or "None.")
    for file in figures:
        page.chart(embed(file.read_bytes()), file.name)
