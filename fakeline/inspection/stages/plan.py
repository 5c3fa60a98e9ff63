"""The planned datasets, runs, tables and figures."""

import pandas as pd

from ..page import Page
from ..request import Request
from ..stored import DatasetOutputs


def show(page: Page, request: Request) -> None:
    stored = request.stored
    page.heading("Datasets", 2)
    for data in stored.datasets.values():
        if data.absence and (data.has("catalog") or not stored.workspace.synthetic):
            page.warn(f"{data.absence}.")
    page.table(pd.DataFrame(map(_dataset, stored.datasets.values())))
    if not request.planned:
        return

    page.heading("Runs", 2)
    runs = pd.DataFrame(
        {
            "detector": planned.run.stage,
            "run": name,
            "trained on": " + ".join(planned.run.train.rules),
            "input": planned.run.view,
            "epochs": planned.run.recipe.epochs,
            "tests": len(planned.tests),
        }
        for name, planned in request.planned.items()
    )
    page.table(
        runs.groupby("detector", sort=False).agg(runs=("run", "size"), tests=("tests", "sum")).reset_index()
    )
    page.table(runs.drop(columns="detector"), most=len(runs))

    page.heading("Tables and figures", 2)
    layout = stored.plan("report")
    if layout["changed"]:
        page.warn(f"Settings that depart from the profile: {', '.join(layout['changed'])}.")
    tables_and_figures = layout["tables"] | layout["figures"]
    page.table(
        pd.DataFrame({"name": name, "title": each["title"]} for name, each in tables_and_figures.items())
    )


def _dataset(data: DatasetOutputs) -> dict[str, str]:
    row = {"dataset": data.title}
    if plan := data.stored.plan(f"shard/{data.name}"):
        crops = plan["crops"]
        row |= {
            "splits": ", ".join(plan["splits"]),
            "frames": f"1 in {crops['stride']}" + (f", at most {crops['budget']}" if crops["budget"] else ""),
            "faces by": "its makers" if crops.get("cropped") is True else crops["detector"],
            "variants": ", ".join([plan.get("variant", "hq"), *plan["variants"]]),
        }
    return row | {"folder": "synthetic" if data.stored.workspace.synthetic else str(data.root or "")}
