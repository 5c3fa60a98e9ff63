"""Cropping new files as a run's training data was cropped."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Literal

import pandas as pd

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.faces.choice import PUBLISHED, DetectorChoice
from fakeline.pipeline.preprocess.crop import CropJob, CropSettings
from fakeline.pipeline.preprocess.folder import videos_under
from fakeline.pipeline.shards.columns import SCENE
from fakeline.pipeline.shards.index import SHARDS, ShardIndex
from fakeline.pipeline.shards.store import CropStore

from .run import TrainedRun

BATCH = 256  # files. The crops of at most two batches are on disk
Batch = tuple[Path, ShardIndex]  # a shard folder, and its tables


def find_inputs(paths: Sequence[Path]) -> list[Path]:
    """Return the named files, and the videos and images under the named folders, without duplicates."""
    files = []
    for path in paths:
        if path.is_dir():
            files += [path / name for name in videos_under(path)]
        elif path.is_file():
            files.append(path)
        else:
            raise InputError(f"{path} is neither a file nor a folder.")
    return list(dict.fromkeys(files))


def crop_settings(
    run: TrainedRun, face_weights: Path | None, device: str = "auto", cropped: bool | Literal["auto"] = "auto"
) -> CropSettings:
    """Return the settings that the run's training data was cropped with. `cropped` is about the new files.

    Raises InputError for other face detector weights, since they would shift the crops.
    """
    crops = run.about["crops"]
    detector = DetectorChoice(crops["detector"], face_weights, device)
    if detector.identity() != crops["weights"]:
        published = crops["weights"] == PUBLISHED[detector.name]
        wanted = "its published weights" if published else f"the weights with SHA-256 {crops['weights']}"
        raise InputError(
            f"{run.weights} was trained on faces that {detector.name} found with {wanted}, "
            f"not with {face_weights or 'the published ones'}. Give that file as --face-weights."
        )
    settings = replace(CropSettings.from_plan(crops, detector), cropped=cropped)
    return settings if run.about["view"] == SCENE else replace(settings, scenes=0)


@contextmanager
def cropping(files: Sequence[Path], settings: CropSettings, pool: Pool) -> Iterator[Iterator[Batch]]:
    """Start cropping in the background at once, and provide an iterator over the finished batches.

    A batch's folder is deleted when the next is taken. A video's `id` is its position in `files`. Closes the
    pool.
    """
    with TemporaryDirectory(prefix="fakeline-") as scratch, ThreadPoolExecutor(1) as background, pool:

        def start(first: int) -> Future[Batch]:
            numbered = dict(enumerate(files[first : first + BATCH], first))
            return background.submit(_crop, numbered, Path(scratch, str(first)), settings, pool)

        def batches(running: Future[Batch]) -> Iterator[Batch]:
            for following in range(BATCH, len(files) + BATCH, BATCH):
                folder, dataset = running.result()
                if following < len(files):
                    running = start(following)
                yield folder, dataset
                rmtree(folder)

        yield batches(start(0))


def _crop(files: dict[int, Path], folder: Path, settings: CropSettings, pool: Pool) -> Batch:
    jobs = [CropJob.of_file(str(number), file, settings) for number, file in files.items()]
    listed = pd.DataFrame({"id": list(files), "hash": "", "key": [job.key for job in jobs]})
    return folder, ShardIndex.join(listed, *CropStore(folder / SHARDS).complete(jobs, "Cropping", pool))
