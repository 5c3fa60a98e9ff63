"""What the stages have stored, as the report reads it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, wraps
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from ..core.files import read_json
from ..core.section import is_score_file
from ..engine.runs.specs import NOT_TRAINED, PROVENANCE, RunSpec, SampleSpec
from ..engine.training.chance import classifier_at_chance
from ..plan.layout import ReportLayout, ScoreRef
from ..sampling.rule import SamplingRule
from ..shards.index import is_face_crop
from ..store.formats import check_format
from ..store.parquet import read_table


@dataclass(eq=False)
class Results:
    layout: ReportLayout
    cache: Path
    root: Path  # holds `train` and `evaluate`
    memory: dict[Any, Any] = field(default_factory=dict)

    def run(self, name: str) -> RunSpec:
        return self.layout.evaluations[name].run

    def outside(self, run: str) -> bool:
        return is_score_file(self.run(run).model)

    def path(self, stage: str, run: str, file: str) -> Path:
        return self.root / stage / self.run(run).stage / run / file

    def skip_reason(self, run: str) -> str:
        """Return why the run was not trained, or "" if it was."""
        marker = self.path("train", run, NOT_TRAINED)
        return marker.read_text() if marker.exists() else ""

    def record(self, run: str) -> dict[str, Any]:
        """The trainer's run.json, with the run's key and the hashes of its data."""
        return read_json(self.path("train", run, "run.json")) | read_json(self.path("train", run, PROVENANCE))

    def at_chance(self, run: str) -> str:
        """Return the trainer's evidence that the run learned nothing, or "" if there is none."""
        if self.outside(run) or self.skip_reason(run):
            return ""
        if "at_chance" in (record := self.record(run)):
            return record["at_chance"]
        return classifier_at_chance(self.curves(run).to_dict("records"), 0.5)  # 0.2.0 did not record it

    def tested(self, run: str) -> dict[str, Any]:
        """The count and the hash of each test set's rows."""
        return read_json(self.path("evaluate", run, PROVENANCE))

    def curves(self, run: str) -> pd.DataFrame:
        return pd.read_csv(self.path("train", run, "curves.csv"))

    def cost(self, run: str) -> dict[str, Any]:
        """Return the run's timings and operation counts, or {} if they have not been measured."""
        path = self.path("evaluate", run, "cost.json")
        if not path.exists():
            return {}
        check_format(path, "cost", (cost := read_json(path)).get("format"))
        return cost

    def probe(self, run: str, name: str) -> dict[str, np.ndarray]:
        with np.load(path := self.path("evaluate", run, f"{name}.npz")) as file:
            arrays = dict(file)
        check_format(path, "probe", str(arrays.pop("format")))
        return arrays

    def sample(self, source: ScoreRef) -> SampleSpec:
        evaluation = self.layout.evaluations[source.run]
        return evaluation.run.val if source.test == "val" else evaluation.tests[source.test].sample

    def scores(self, source: ScoreRef) -> pd.DataFrame:
        """Every scored face. The index is the detections' `position`."""
        return _of_method(self._scores(self.path("evaluate", source.run, f"{source.test}.parquet")), source)

    def frames(self, source: ScoreRef) -> pd.DataFrame:
        """The scored faces that frame metrics use: each video's subject, unless it may be untouched."""
        faces = self.scores(source)
        keep = faces["subject"]
        for name, rule in self.sample(source).rules.items():
            if unclear := _unclear(self, name).get(rule.variant):
                keep = keep & ~((faces["dataset"] == name) & faces["id"].isin(unclear))
        return faces[keep]

    def detections(self, source: ScoreRef) -> pd.DataFrame:
        return read_table(self.path("evaluate", source.run, f"{source.test}.boxes.parquet"), "detections")

    @cached_property
    def _scores(self) -> Callable[[Path], pd.DataFrame]:
        return lru_cache(maxsize=8)(lambda path: read_table(path, "scores"))

    @cached_property
    def videos(self) -> dict[str, pd.DataFrame]:
        """By dataset: a row per video and variant, excluded ones too."""
        return {
            name: read_table(self.cache / "shard" / name / "videos.parquet", "videos").assign(dataset=name)
            for name in self.layout.datasets
        }

    def about(self, dataset: str) -> dict[str, Any]:
        return read_json(self.cache / "shard" / dataset / "dataset.json")

    def drawn(self, sample: SampleSpec, dataset: str) -> int:
        return pq.read_metadata(self.cache / "resample" / dataset / f"{sample.name}.parquet").num_rows

    def listed(self, sample: SampleSpec) -> pd.DataFrame:
        """The videos that a sample is drawn from, whether or not they gave a face."""
        return pd.concat(_listed(self, name, rule) for name, rule in sample.rules.items())

    def face_crops(self, sample: SampleSpec, dataset: str) -> tuple[int, int]:
        """Count the sample's usable videos of one dataset that were face crops already, and all of them."""
        videos = _listed(self, dataset, sample.rules[dataset])
        usable = videos["id"][videos["status"] == "ok"]
        return int(usable.isin(_face_crops(self, dataset)).sum()), len(usable)

    def listed_for(self, source: ScoreRef) -> pd.DataFrame:
        return _of_method(self.listed(self.sample(source)), source)


def cached_per_results[Function: Callable[..., Any]](function: Function) -> Function:
    """Cache a function's values in the `Results` that is its first argument."""

    @wraps(function)
    def wrapper(results: Results, *arguments: Any) -> Any:
        if (function, arguments) not in results.memory:
            results.memory[function, arguments] = function(results, *arguments)
        return results.memory[function, arguments]

    return cast(Function, wrapper)


@cached_per_results
def _unclear(results: Results, dataset: str) -> dict[str, list[str]]:
    return results.about(dataset).get("unclear", {})


@cached_per_results
def _listed(results: Results, dataset: str, rule: SamplingRule) -> pd.DataFrame:
    videos = results.videos[dataset]
    return _of_method(videos[(videos["variant"] == rule.variant) & (videos["split"] == rule.split)], rule)


@cached_per_results
def _face_crops(results: Results, dataset: str) -> set[str]:
    if not results.about(dataset).get("crops", {}).get("cropped"):
        return set()
    index = read_table(results.cache / "shard" / dataset / "index.parquet", "index", ["id", "score"])
    return set(index["id"][is_face_crop(index)])


def _of_method(rows: pd.DataFrame, chosen: ScoreRef | SamplingRule) -> pd.DataFrame:
    return rows[(rows["label"] == 0) | (rows["method"] == chosen.method)] if chosen.method else rows
