"""Speeds for time estimates: measured from the store's finished runs, or else the constants here."""

from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.engine.runs.specs import RunSpec
from fakeline.pipeline.engine.weights_header import about_or_empty
from fakeline.pipeline.protocols.profiles import PROFILES

# Core-seconds per decoded and per cropped frame. docs/datasets.md derives them from the extraction benchmark.
DECODED_SECONDS, CHOSEN_SECONDS = 0.003, 0.015
SCORING_SPEEDUP = 3  # over training; docs/benchmarks.md has 3.1 to 3.7 for the miniatures


class Rate(NamedTuple):
    images_per_second: float  # in training
    source: str  # completes the sentence "Training is estimated for one run at a time, at ..."


ON_H200 = "the rates of prototypes on one H200, which were not measured with this code"
ON_CPU = "the miniatures' rates on one core in docs/benchmarks.md"
FULL_SIZE = {"famdnet": 347, "fmsi": 2943, "spectranet": 1038}
MINIATURE = {"famdnet": 198, "fmsi": 485, "yolov9_arc": 60, "spectranet": 579}
PARAMETERS = {"famdnet": 18e6, "fmsi": 124e6, "yolov9_arc": 31e6, "spectranet": 41e6}
MINIATURE_PARAMETERS = 0.3e6


class Rates:
    def __init__(self, store: Path) -> None:
        self.records: dict[tuple, list[dict[str, Any]]] = {}  # oldest first
        for file in sorted(store.glob("runs/*/run.json"), key=lambda file: file.stat().st_mtime):
            if about := about_or_empty(file.with_name("weights.safetensors")):
                with suppress(ValueError):  # reporting damage is left to `fakeline verify`
                    record = read_json(file)
                    self.records.setdefault(_kind(about), []).append(record)

    def rate(self, run: RunSpec) -> Rate | None:
        if records := self.records.get(_kind(run.identity())):
            device = records[-1]["device"]
            speeds = [r["images"] / max(r["seconds"], 0.1) for r in records if r["device"] == device]
            return Rate(median(speeds), f"the rates measured in this store's finished runs, on {device}")
        stated, source = (MINIATURE, ON_CPU) if PROFILES[run.profile].miniature else (FULL_SIZE, ON_H200)
        return Rate(stated[run.model], source) if run.model in stated else None

    def weight_bytes(self, run: RunSpec) -> int:
        """Estimate the size of a run's best weights and snapshots.

        An unknown network is assumed to be as large as its protocol's own.
        """
        stated = MINIATURE_PARAMETERS if PROFILES[run.profile].miniature else PARAMETERS.get(run.protocol, 0)
        records = self.records.get(_kind(run.identity()))
        return int(
            4 * (records[-1]["parameters"] if records else stated) * (1 + len(run.recipe.snapshot_shares))
        )


def _kind(about: dict[str, Any]) -> tuple:
    """Return the model and the options that decide its speed. Runs that share these share a rate."""
    options = about.get("options", {})
    return about.get("model"), *(options.get(name) for name in ("backbone", "input_size", "width", "depth"))
