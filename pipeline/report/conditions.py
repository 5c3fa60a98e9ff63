"""Describing the data, profile and caveats behind a table's numbers."""

from collections.abc import Iterable

from ..datasets.catalog import MAY_LEAK
from ..engine.runs.specs import SampleSpec
from ..plan.layout import IN_C23, Cell
from .results import Results

REDUCTIONS = {"demo": " (miniature networks)", "quick": " (fewer frames and epochs)", "paper": ""}


def samples_behind(results: Results, cells: Iterable[Cell]) -> list[SampleSpec]:
    sources = [source for cell in cells for source in cell.sources]
    runs = [results.run(source.run) for source in sources if not results.outside(source.run)]
    samples = [run.train for run in runs] + [results.sample(source) for source in sources if source.test]
    return list({(sample.name, *sample.rules): sample for sample in samples}.values())


def describe_conditions(results: Results, samples: list[SampleSpec], changed: list[str]) -> str:
    layout = results.layout
    if not samples and any(name.endswith(IN_C23) for name in layout.titles):
        return "Nothing measured: no dataset is set in the quality that this needs."
    if not samples:
        return "Nothing measured: no dataset that this needs is set."
    used = {(name, rule.variant, rule.split) for sample in samples for name, rule in sample.rules.items()}
    caveats = {f"changed {', '.join(changed)}": None} if changed else {}
    for name, variant, split in sorted(used):
        videos = results.videos[name]
        videos = videos[
            (videos["variant"] == variant) & (videos["split"] == split) & (videos["status"] != "missing")
        ]
        if videos["crf"].notna().any():
            caveats["re-encoded videos"] = None
        if not layout.synthetic and len(videos) < layout.full_sizes[name].get(split, 0):
            caveats[f"part of {layout.titles[name]}"] = None
        if any(note.startswith(MAY_LEAK) for note in results.about(name)["notes"]):
            caveats[f"the drawn splits of {layout.titles[name]} may leak"] = None
    for sample in samples:
        for name, rule in sample.rules.items():
            if (
                not (layout.synthetic or layout.train_on)
                and rule.most
                and results.drawn(sample, name) < sum(rule.most)
            ):
                caveats[f"too few frames of {layout.titles[name]}"] = None
    datasets = [layout.titles[name] for name in layout.datasets if any(name == each for each, _, _ in used)]
    data = "SYNTHETIC DATA" if layout.synthetic else " + ".join(datasets)
    text = ", ".join([data, f"{layout.profile} profile{REDUCTIONS[layout.profile]}", *caveats])
    if layout.train_on:
        return f"{text}. Trained on {' + '.join(layout.titles[name] for name in layout.train_on)}."
    return text + ("." if layout.profile == "paper" and not caveats else ": not comparable with the papers.")
