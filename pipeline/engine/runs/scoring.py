"""Evaluating one trained run: its scores, detections, timings and probes for figures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ...core.files import digest, file_digest, link, write_json
from ...sampling.draw import rows_digest
from ...shards.columns import SCENE
from ...store.edits import check_loaded_code
from ...store.entry import StoreEntry
from ...store.parquet import write_table
from ...store.steps import step_key
from ..data.samples import Samples
from ..devices.hardware import Hardware
from .images import images_of
from .specs import PROVENANCE, EvaluationSpec, SampleSpec, TestSpec

if TYPE_CHECKING:
    from ..inference.predictor import Predictor

STEM = "result"  # of files in the store; in the stage's output the task's name replaces it
PLACE = ["shard", "row"]  # where an image is packed, which no result depends on


class ScoringTask(NamedTuple):
    entry: StoreEntry
    rows: int
    hash: str  # of the rows
    write: Callable[["Predictor", Path], None]


@dataclass(frozen=True)
class ScoringJob:
    trained: Path  # the run's folder
    tasks: dict[str, ScoringTask]

    @classmethod
    def plan(cls, evaluation: EvaluationSpec, cache: Path, store: Path, trained: Path) -> Self:
        run, weights = evaluation.run, [file_digest(path) for path in sorted(trained.glob("*.safetensors"))]

        def task(kind: str, sample: SampleSpec, write: Callable[..., None], *details: Any) -> ScoringTask:
            rows = _samples(cache, sample, run.view).rows
            rows_hash = rows_digest(rows.drop(columns=PLACE))
            entry = StoreEntry(
                store / "scores" / digest(weights, rows_hash, step_key("score"), kind, details)
            )
            return ScoringTask(
                entry, len(rows), rows_hash, partial(write, partial(_samples, cache, sample, run.view))
            )

        tasks = {
            name: task("predict", test.sample, partial(_score, test), test.degradation, test.code, test.boxes)
            for name, test in ({"val": TestSpec(sample=run.val)} | evaluation.tests).items()
        }
        for name, sample in evaluation.probes.items():
            tasks[name] = task("probes", sample, partial(_probe, name, trained), name)
        if evaluation.timed:
            tasks["cost"] = task("cost", run.val, _time)
        return cls(trained, tasks)

    def only(self, timed: bool) -> Self:
        """Return this job with only its unfinished tasks: the timing task if `timed`, else the others."""
        tasks = {
            n: task for n, task in self.tasks.items() if (n == "cost") == timed and not task.entry.finished()
        }
        return replace(self, tasks=tasks)

    @property
    def entry(self) -> StoreEntry:
        """The entry to lock for the whole job, whose tasks share one loaded network."""
        first = next(iter(self.tasks.values())).entry.folder
        return StoreEntry(first.with_name(f"{first.name}-first"))

    def do(self, hardware: Hardware) -> None:
        if all(task.entry.sealed for task in self.tasks.values()):
            return
        from ..devices.runtime import Runtime
        from ..inference.predictor import Predictor
        from ..weights import load_network

        network, _ = load_network(self.trained / "weights.safetensors")
        runtime = Runtime(hardware, sum(task.rows for task in self.tasks.values()))
        with runtime.active():
            predictor = Predictor(network, runtime)
            for task in self.tasks.values():
                with task.entry.held():
                    if not task.entry.sealed:
                        task.write(predictor, task.entry.folder / STEM)
                        check_loaded_code()
                        task.entry.seal()

    def publish(self, out: Path) -> None:
        finished = {name: task for name, task in self.tasks.items() if task.entry.sealed}
        for name, task in finished.items():
            for file in task.entry.files:
                link(file, out / (name + file.name.removeprefix(STEM)))
        about = {n: {"key": t.entry.folder.name, "rows": t.rows, "hash": t.hash} for n, t in finished.items()}
        write_json(out / PROVENANCE, about)


def _samples(cache: Path, sample: SampleSpec, view: str) -> Samples:
    """Return the images to score. A box detector scores each whole frame once, however many faces it has."""
    samples = images_of(cache, sample, view)
    return replace(samples, rows=samples.rows[samples.rows["subject"]]) if view == SCENE else samples


def _score(test: TestSpec, read: Callable[[], Samples], predictor: "Predictor", stem: Path) -> None:
    samples = read()
    if test.degradation:
        from ...preprocess.degradations.kinds import seeded_by_pixels

        samples = replace(samples, change=seeded_by_pixels(*test.degradation))
    scores = samples.rows.drop(columns=PLACE).assign(score=predictor.probabilities(samples))
    write_table(stem.with_suffix(".parquet"), "scores", scores)
    if test.boxes:
        write_table(stem.with_suffix(".boxes.parquet"), "detections", predictor.detections(samples))


def _probe(name: str, trained: Path, read: Callable[[], Samples], predictor: "Predictor", stem: Path) -> None:
    from .probes import write_probe

    write_probe(name, predictor, read(), trained, stem.with_suffix(".npz"))


def _time(read: Callable[[], Samples], predictor: "Predictor", stem: Path) -> None:
    from ..inference.cost import measure_cost

    write_json(stem.with_suffix(".json"), measure_cost(predictor, read()))
