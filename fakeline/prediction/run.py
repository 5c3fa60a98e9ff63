"""Finding a trained run and reading its metadata, without importing torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.core.notes import first_few
from fakeline.pipeline.engine.weights_header import read_about

WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class TrainedRun:
    weights: Path
    about: dict[str, Any]

    @classmethod
    def find(cls, name: str | Path, workspace: Path | None) -> "TrainedRun":
        """Find a run by its weights file, its folder or, in a workspace, its own or its detector's name."""
        weights = _find_weights(name, workspace)
        about = read_about(weights)
        if missing := {"model", "options", "view", "crops", "profile", "synthetic"}.difference(about):
            raise InputError(f"{weights} is not from the stage `train`: it lacks {first_few(missing, 6)}.")
        return cls(weights, about)

    @property
    def caveat(self) -> str:
        """The warning to show with every score. Empty for a full run on real data."""
        profile = self.about["profile"]
        if self.about["synthetic"]:
            return f"Trained on synthetic data (profile {profile}): says nothing about real deepfakes."
        return "" if profile == "paper" else f"Trained with the reduced profile {profile}."


def _find_weights(name: str | Path, workspace: Path | None) -> Path:
    for path in (Path(name), Path(name, WEIGHTS)):
        if path.is_file():
            return path
    if workspace is None:
        raise InputError(
            f"{name} is neither a weights file nor a run's folder. Names of runs work only in a workspace."
        )
    folders = {folder.name: folder for folder in sorted(workspace.glob("cache/train/*/*/"))}
    plan = workspace / "cache" / "plan" / "report.json"
    headline = (read_json(plan) or {}).get("headline", {}) if plan.is_file() else {}
    folder = folders.get(str(name)) or folders.get(headline.get(str(name), ""))
    of_method = [path for run, path in folders.items() if run.startswith(f"{name}-as-")]
    if not folder and len(of_method) == 1 and str(name) not in headline:
        [folder] = of_method
    if folder and (folder / WEIGHTS).is_file():
        return folder / WEIGHTS
    if folder or str(name) in headline:
        reasons = [note.read_text(encoding="utf-8") for note in folder.glob("*.txt")] if folder else []
        raise InputError(f"{name} has not been trained: {reasons[0] if reasons else 'run `dvc repro`'}.")
    trained = [run for run, path in folders.items() if (path / WEIGHTS).is_file()]
    if not trained:
        raise InputError(f"{name} is no weights file, and this workspace has no run yet. Run `dvc repro`.")
    detectors = [detector for detector, run in headline.items() if run in trained]
    raise InputError(
        f"{name} is no weights file, run or detector.\n"
        f"Detectors: {first_few(detectors, 20) or 'none'}.\nRuns, in cache/train: {first_few(trained, 10)}."
    )
