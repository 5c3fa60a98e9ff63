"""The stage `shard` on a video of two people, whose mask cannot be read at first."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.video.encode import write_video
from fakeline.stages import align, catalog, frames, shard
from fakeline.stages.common.stage import Stage
from fakeline.stages.forecast.forecast import forecast_of
from tests.datasets.trees import put_json
from tests.support import CHECKOUT, ffmpeg

TWO_PEOPLE = CHECKOUT / "tests/golden/videos/dfdc/dfdc_train_part_0"
MASK = Path("ff/manipulated_sequences/Deepfakes/masks/videos/000_001.mp4")


def test_a_mask_that_could_not_be_read_is_tried_again_and_then_never(retinaface, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, place in (
        ("aaaaaaaaaa", "original_sequences/youtube/c23/videos/000"),
        ("baaaaaaaaa", "manipulated_sequences/Deepfakes/c23/videos/000_001"),
    ):
        Path("ff", place).parent.mkdir(parents=True)
        ffmpeg("-i", TWO_PEOPLE / f"{name}.mp4", "-crf", 23, f"ff/{place}.mp4")
    for split, pairs in (("train", [["000", "001"]]), ("val", []), ("test", [])):
        put_json(tmp_path, f"ff/splits/{split}.json", pairs)
    faces = {"detector": "retinaface", "weights": str(retinaface.weights)}
    settings = Settings(
        profile="demo", tables="famdnet_t3", datasets={"ffpp": "ff"}, faces=faces, hardware={"jobs": 1}
    )

    def plan_of(name):
        with forecast_of(Workspace(settings, tmp_path)) as forecast:
            return forecast.plan(name)

    def run(module):
        name, item = module.__name__.rpartition(".")[2], "ffpp" * (module is not catalog)
        plan = plan_of(f"{name}/{item}".rstrip("/"))
        module.run(stage := Stage(Workspace(settings, tmp_path), name, item, plan))
        return stage.out

    run(catalog), run(frames)
    other = pd.read_parquet(run(align) / "index.parquet").query("not subject").iloc[0]
    image = np.zeros((other.height, other.width, 3), np.uint8)
    image[int(other.y0) : int(other.y1), int(other.x0) : int(other.x1)] = 255
    MASK.parent.mkdir(parents=True)
    write_video(MASK, [image] * 6, 25, options={"preset": "ultrafast"})
    run(catalog), run(frames), run(align)

    def trains_on_the_subject():
        return set(pd.read_parquet(run(shard) / "index.parquet").query("trainable")["subject"])

    before = plan_of("shard/ffpp")
    MASK.rename("aside")
    with pytest.raises(InputError, match="needs masks that are not there"):
        trains_on_the_subject()
    MASK.mkdir()  # there, and cannot be read
    assert trains_on_the_subject() == {True}
    assert (retried := plan_of("shard/ffpp")) != before  # so DVC runs the stage again
    MASK.rmdir()
    Path("aside").rename(MASK)
    assert trains_on_the_subject() == {False}
    MASK.unlink()
    assert trains_on_the_subject() == {False}
    assert plan_of("shard/ffpp") == retried
