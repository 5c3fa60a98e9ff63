"""Cropping files, scoring their faces, and combining the scores into a verdict for each file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fakeline.pipeline.core.imports import paused_gc
from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.engine.data.samples import Samples
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.metrics.verdict import face_of, verdict_of
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.shards.columns import BOX, SCENE, SCENE_BOX
from fakeline.pipeline.shards.index import ShardIndex, is_face_crop

from .cropping import cropping
from .run import TrainedRun


@dataclass(frozen=True, eq=False)
class Prediction:
    """One video or image."""

    path: Path
    status: str  # as in docs/faces.md
    reason: str
    length: int  # frames in all
    searched: list[int]  # the frames that were searched for a face to score
    frames: pd.DataFrame  # a row per face and frame: `frame`, `face`, `track`, `score` and `BOX`

    @property
    def faces(self) -> pd.DataFrame:
        """A row per face: its mean `score` over its `frames`, and the first and last of them."""
        return self.frames.groupby("face", as_index=False).agg(
            score=("score", "mean"),
            frames=("frame", "size"),
            first=("frame", "min"),
            last=("frame", "max"),
        )

    @property
    def score(self) -> float | None:
        """The highest mean among its faces, since one forged face makes a fake."""
        return None if self.frames.empty else float(self.frames.groupby("face")["score"].mean().max())

    @property
    def verdict(self) -> str:
        score = self.score
        return self.status.replace("_", " ") if score is None else verdict_of(score)


def predict(
    files: Sequence[Path],
    run: TrainedRun,
    settings: CropSettings,
    hardware: Hardware,
    pool: Pool,
) -> list[Prediction]:
    """Return a prediction for each file, in order."""
    predictions: list[Prediction] = []
    with cropping(files, settings, pool) as batches:
        # Importing torch takes longer than cropping a clip, so the two overlap.
        with paused_gc():
            from fakeline.pipeline.engine.inference.predictor import score_frames
            from fakeline.pipeline.engine.weights import load_network

            network, about = load_network(run.weights)
        for folder, dataset in batches:
            rows = dataset.index.sort_values(["id", "frame", "track"])
            if about["view"] == SCENE:  # a whole frame has one score, which goes to its subject
                rows = rows[rows["subject"] & rows[SCENE_BOX[0]].notna()]
            scores = score_frames(network, Samples(folder, about["view"], rows), hardware)
            predictions += _by_file(
                files, dataset, rows.assign(face=_number_faces(rows), score=scores), settings
            )
    return predictions


def _number_faces(rows: pd.DataFrame) -> pd.Series:
    """Number each video's faces from 0, with the subject first."""
    return face_of(rows).groupby(rows["id"]).rank(method="dense").astype(int) - 1


def _by_file(
    files: Sequence[Path], dataset: ShardIndex, rows: pd.DataFrame, settings: CropSettings
) -> Iterator[Prediction]:
    face_crops = set(dataset.index["id"][is_face_crop(dataset.index)])
    for video in dataset.videos.sort_values("id").to_dict("records"):
        frames = rows.loc[rows["id"] == video["id"], ["frame", "face", "track", "score", *BOX]]
        status, reason = video["status"], video["reason"]
        if status == "ok" and frames.empty:
            status, reason = "no_face", "no face in the whole frames that this detector scores"
        elif video["id"] in face_crops:
            reason = "a face crop, used as it is"
        searched = (settings.scene_frames if settings.scenes else settings.selection.frames)(video["frames"])
        yield Prediction(files[video["id"]], status, reason, video["frames"], searched, frames)
