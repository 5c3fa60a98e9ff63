"""Finding the stored work that `prune` must keep: what plans, branches, tags and experiments use."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.core.section import is_score_file
from fakeline.pipeline.engine.runs.specs import PROVENANCE
from fakeline.pipeline.protocols.papers import DETECTOR_STAGES
from fakeline.pipeline.store.disk import outputs_of
from fakeline.pipeline.store.dvc_lock import DvcLock
from fakeline.pipeline.store.parquet import read_table
from fakeline.stages.forecast.forecast import Forecast
from fakeline.stages.forecast.states import State, without_unlisted_datasets

from .versions import kept_locks, unfinished_experiments

# The stages whose outputs name stored work, and the store's folder for it.
KINDS = {
    "catalog": "demo",
    "align": "crops",
    "degrade": "crops",
    "shard": "crops",
    "train": "runs",
    "evaluate": "scores",
}


@dataclass
class UsedWork:
    keys: set[str] = field(default_factory=set)  # of videos, runs and scores
    folders: set[Path] = field(default_factory=set)  # that are kept whole
    catalogs: list[set[str]] = field(default_factory=list)  # each version's videos, by their hashes
    # The kinds of work, such as "runs", of which everything is kept, by the reason.
    kept_whole: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def keep_all(self, why: str, *kinds: str) -> None:
        self.kept_whole[why].update(kinds or KINDS.values())

    def add_versions(self, home: Path) -> None:
        # Look at the queue, then running experiments, then finished ones, so none is missed as it moves on.
        for why in unfinished_experiments(home):
            self.keep_all(why)
        for name, text in ({"the workspace": None} | kept_locks(home)).items():
            self._add_record(name, home, text)
        for output in outputs_of(home):
            if output.is_symlink():  # into a moved store, which holds the file until DVC has cached it
                self.keys.update(output.readlink().parts)
        files = (file for stage in KINDS for file in home.glob(f"cache/{stage}/**/*.*"))
        self._add_outputs("the workspace", {file.relative_to(home).as_posix(): file for file in files})

    def add_plan(self, forecast: Forecast) -> None:
        """Keep what the plan's unfinished stages will use. Finished stages' outputs name their own work."""
        try:
            self._add_plan(forecast)
        except InputError as error:
            self.keep_all(f"the plan cannot be made: {str(error).rstrip('.')}")

    def _add_plan(self, forecast: Forecast) -> None:
        workspace = forecast.workspace
        if workspace.synthetic:
            self.folders.add(workspace.demo_folder)
        for name, inventory in forecast.inventories.items():
            if not inventory:
                self.keep_all("the synthetic videos of the plan are not made yet", "crops")
            elif (videos := forecast.videos.get(name)) is not None:
                self.keys.update(videos["key"])
                if inventory.unhashed:
                    self.folders.update(map(Path, videos["folder"].unique()))
        for detector in DETECTOR_STAGES:
            if forecast.states[f"evaluate/{detector}"] != State.DONE:
                self._add_runs(forecast, detector)

    def _add_runs(self, forecast: Forecast, detector: str) -> None:
        unknown = "preprocessing is unfinished"
        for evaluation in forecast.evaluations(detector):
            if is_score_file(evaluation.run.model):
                continue
            if not (training := forecast.training(evaluation.run)):
                self.keep_all(unknown, "runs", "scores")
                continue
            self.keys.add(training.entry.folder.name)
            if scoring := forecast.scoring(evaluation):
                self.keys.update(task.entry.folder.name for task in scoring.tasks.values())
            elif training.entry.sealed:
                self.keep_all(unknown, "scores")

    def _add_record(self, name: str, home: Path, text: str | None) -> None:
        try:
            record = without_unlisted_datasets(DvcLock.read(home, text))
        except InputError:
            return self.keep_all(f"the dvc.lock of {name} cannot be read")
        files: dict[str, str] = {}
        for stage in record.stages:
            if kind := KINDS.get(stage.partition("/")[0]):
                try:
                    for output, md5 in record.outputs(stage).items():
                        files |= record.files(output, md5)
                except (OSError, ValueError):
                    self.keep_all(_unreadable(name), kind)
        return self._add_outputs(name, {path: record.cached(md5) for path, md5 in files.items()})

    def _add_outputs(self, name: str, files: Mapping[str, Path]) -> None:
        """Keep the work that a version's outputs name. `files` maps each output to where it can be read."""
        self.catalogs.append(set())
        for written, file in files.items():
            path = PurePosixPath(written)
            kind = KINDS[path.parts[1]]
            try:
                if path.name == "videos.parquet" and kind == "demo":
                    videos = read_table(file, "catalog", ["hash", "kind"])
                    self.catalogs[-1].update(videos["hash"][videos["kind"] != "sequence"])
                elif path.name == "videos.parquet":
                    self.keys.update(read_table(file, "videos", ["key"])["key"])
                elif path.name == PROVENANCE:
                    about = read_json(file)
                    entries = [about] if kind == "runs" else about.values()
                    self.keys.update(entry["key"] for entry in entries if "key" in entry)
                elif path.name == "weights.safetensors" and str(path.with_name(PROVENANCE)) not in files:
                    self.keep_all(f"{name} has runs without a {PROVENANCE}", "runs", "scores")
            except (InputError, OSError, ValueError):
                self.keep_all(_unreadable(name), kind)


def _unreadable(name: str) -> str:
    return f"outputs of {name} are not in DVC's cache, or are damaged"
