"""report.html: every table and figure, with what stands behind each number."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..engine.runs.images import rows_of
from ..metrics.verdict import THRESHOLD
from ..plan.layout import ScoreRef
from ..sampling.examples import worst_of
from ..shards.reader import ShardReader
from .figures.draw import DrawnFigure
from .measure import COMMON, LEVELS, measure
from .pages.page import embed, embed_photo, write_page
from .results import Results
from .sheet import Sheet, marked
from .summary import overall_conditions, own_tests, tested_sources

MISTAKES = 4  # of each class
MOST_EXCLUDED = 1000  # videos listed per dataset


class Mistake(NamedTuple):
    picture: str
    label: int
    score: float
    video: str
    frame: int


def write_report(
    path: Path, results: Results, sheets: dict[str, Sheet], figures: dict[str, DrawnFigure]
) -> None:
    layout, shown = results.layout, overall_conditions(results)
    papers = {name: item.paper for name, item in (layout.tables | layout.figures).items()}
    sections: dict[str, list[str]] = {"": []}
    for name in dict.fromkeys([*sheets, *figures]):
        sections.setdefault(papers.get(name, ""), []).append(name)
    headline = {
        results.layout.protocol_titles[detector]: (run, next(iter(own_tests(results, run).values())))
        for detector, run in layout.headline.items()
    }
    write_page(
        path,
        Path(__file__).with_name("report.html"),
        banner=shown if "not comparable" in shown or layout.synthetic or layout.profile != "paper" else "",
        conditions=shown,
        results=results,
        headline=headline,
        sections={paper or "Beyond the papers": names for paper, names in sections.items() if names},
        sheets=sheets,
        figures=figures,
        mistakes={title: list(_mistakes(results, source)) for title, (_, source) in headline.items()},
        datasets=[_dataset(results, name) for name in layout.datasets],
        sources_of=lambda sheet: tested_sources(
            [entry.cell for row in sheet.measured for entry in row.entries]
        ),
        measure=lambda source: measure(results, source),
        validation=lambda run: ScoreRef(run, "val"),
        levels=LEVELS,
        common=COMMON,
        marked=marked,
        embed=embed,
    )


def _mistakes(results: Results, source: ScoreRef) -> Iterator[Mistake]:
    """Yield the frames with the worst scores, at most one per video."""
    if measure(results, source).skip_reason:
        return
    frames = results.frames(source)
    worst = worst_of(frames[(frames["score"] > THRESHOLD) != frames["label"]], MISTAKES)
    face = ["dataset", "id", "frame", "track"]
    placed = worst.merge(rows_of(results.cache, results.sample(source))[[*face, "shard", "row"]], on=face)
    reader = ShardReader(results.cache / "shard", results.run(source.run).view)
    for row in placed.sort_values("label", kind="stable").itertuples():
        picture = embed_photo(reader.read(row.shard, row.row), 128)
        yield Mistake(picture, row.label, row.score, f"{row.dataset}: {row.id}", row.frame)


def _dataset(results: Results, name: str) -> dict[str, Any]:
    videos = results.videos[name]
    usable = videos["status"] == "ok"
    counts = videos.assign(
        real=usable & (videos["label"] == 0), fake=usable & (videos["label"] == 1), out=~usable
    )
    return {
        "name": name,
        "title": results.layout.titles[name],
        "about": results.about(name),
        "counts": counts.groupby(["variant", "split"])[["real", "fake", "out", "crops"]].sum().itertuples(),
        "excluded": list(videos[~usable].head(MOST_EXCLUDED).itertuples()),
        "excluded_count": int((~usable).sum()),
    }
