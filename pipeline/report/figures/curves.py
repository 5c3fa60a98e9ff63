"""Line plots."""

import numpy as np
from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import roc_curve

from ...plan.layout import FigureLayout, ScoreRef
from ..cells import Unavailable
from ..measure import measure
from ..pages.charts import grid
from ..results import Results
from ..sheet import Sheet


def box_losses(results: Results, figure: FigureLayout) -> Drawing:
    return _by_epoch(
        results, figure, {"train_box": "Box loss", "train_class": "Class loss", "train_dfl": "DFL loss"}
    )


def box_metrics(results: Results, figure: FigureLayout) -> Drawing:
    names = {
        "map50": "mAP@0.5",
        "map": "mAP@0.5:0.95",
        "precision": "Precision",
        "recall": "Recall",
        "f1": "F1",
    }
    return _by_epoch(results, figure, {f"val_{name}": title for name, title in names.items()})


def _by_epoch(results: Results, figure: FigureLayout, titles: dict[str, str]) -> Drawing:
    drawing, axes = grid(1, len(titles), width=2.5)
    for label, cell in figure.runs.items():
        curves = results.curves(cell.sources[0].run)
        for axis, (column, title) in zip(axes[0], titles.items(), strict=True):
            axis.plot(curves["epoch"], curves[column], marker=".", label=label)
            axis.set(title=title, xlabel="epoch")
            axis.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[0, 0].legend()
    return drawing


def roc(results: Results) -> Drawing:
    """Draw ROC curves of each detector's headline run, leaving out degraded test sets and repeated draws."""
    panels = {}
    for detector, run in results.layout.headline.items():
        tests = results.layout.evaluations[run].tests
        lines: dict[str, ScoreRef] = {}
        for name, test in tests.items():
            (dataset, rule), *pooled = test.sample.rules.items()
            label = f"{'Pool' if pooled else results.layout.titles[dataset]} {rule.variant.upper()}"
            if not test.degradation and not measure(results, ScoreRef(run, name)).skip_reason:
                lines.setdefault(label, ScoreRef(run, name))
        if lines:
            panels[results.layout.protocol_titles[detector]] = lines
    if not panels:
        raise Unavailable("no detector has been tested")
    colours = {
        label: f"C{n}"
        for n, label in enumerate(sorted({label for lines in panels.values() for label in lines}))
    }
    drawing, axes = grid(1, len(panels), width=3, height=4.1)
    for axis, (title, lines) in zip(axes[0], panels.items(), strict=True):
        axis.plot([0, 1], [0, 1], color="0.8", linewidth=1)
        for label, source in sorted(lines.items()):
            frames, auc = (
                results.frames(source),
                measure(results, source).metrics["auc"].value,
            )
            axis.plot(
                *roc_curve(frames["label"], frames["score"])[:2],
                label=f"{label}: {auc:.3f}",
                color=colours[label],
            )
        axis.set(title=title, xlabel="real frames taken for fake", ylabel="fake frames found")
        axis.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), fontsize=8)
    return drawing


def robustness(results: Results, sheet: Sheet) -> Drawing:
    """Draw a panel per degradation kind: AUC without it, then under its variants in params.yaml's order."""
    values = {row.label: [entry.value.number for entry in row.entries] for row in sheet.measured}
    if np.isnan(values["hq"]).all():
        raise Unavailable(sheet.measured[0].entries[0].value.skip_reason)
    variants = results.layout.variants
    kinds = list(dict.fromkeys(variant["kind"] for variant in variants.values()))
    drawing, axes = grid(-(-len(kinds) // 3), 3, width=3.4, height=2.4)
    for axis, kind in zip(axes.flat, kinds, strict=False):
        names = [name for name in variants if variants[name]["kind"] == kind]
        axis.axhline(50, color="0.8", linewidth=1)
        for title, line in zip(
            sheet.columns, np.array([values[name] for name in ("hq", *names)]).T, strict=True
        ):
            axis.plot(line, marker=".", label="" if np.isnan(line).all() else title)
        axis.set_xticks(range(len(names) + 1), ["none", *(f"{variants[name]['amount']:g}" for name in names)])
        axis.set(xlabel=f"{kind}, {variants[names[0]]['unit']}", ylabel="frame AUC (%)", ylim=(0, 102))
    for axis in axes.flat[len(kinds) :]:
        axis.set_visible(False)
    drawing.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return drawing
