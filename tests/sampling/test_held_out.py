"""Videos of two people in the validation and test splits, from the files to the runs' keys."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.store.parquet import write_table
from fakeline.pipeline.video.encode import write_video
from fakeline.stages import align, catalog, frames, resample, shard, train
from fakeline.stages.common.stage import Stage
from fakeline.stages.forecast.forecast import forecast_of
from fakeline.stages.forecast.samples import draw_ahead
from tests.datasets.trees import put_json
from tests.sampling.test_masks import TWO_PEOPLE
from tests.support import ffmpeg

VAL = "resample/{}/famdnet-val-hq-seed0.parquet"


@pytest.fixture
def stages(retinaface, tmp_path, monkeypatch):
    """Runs stages on the folder `data`, and returns the last one."""
    monkeypatch.chdir(tmp_path)

    def run(dataset, *modules):
        settings = Settings(
            profile="demo",
            tables="famdnet_t4",
            train_on=dataset,
            datasets={dataset: "data"},
            faces={"detector": "retinaface", "weights": str(retinaface.weights)},
            hardware={"jobs": 1},
        )
        for module in modules or (catalog, frames, align, shard, resample):
            name = module.__name__.rpartition(".")[2]
            item = {catalog: "", train: "famdnet"}.get(module, dataset)
            with forecast_of(workspace := Workspace(settings, tmp_path)) as forecast:
                plan = forecast.plan(f"{name}/{item}".rstrip("/"))
            stage = Stage(workspace, name, item, plan | ({"variants": {}} if module is shard else {}))
            if module is not train:
                module.run(stage)
        return stage

    return run


def film(path, people):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    name = "aaaaaaaaaa" if people == 2 else "aaaaaaaaab"
    ffmpeg("-i", TWO_PEOPLE / f"{name}.mp4", "-crf", 23, "-metadata", f"title={path}", path)


def test_dfdcs_two_person_fakes_are_scored_and_counted_but_choose_no_checkpoint(stages):
    for split in ("val", "test"):
        for name in ("real1", "real2", "fake1", "fake2"):
            film(f"data/{split}/{name}.mp4", int(name[-1]))
        rows = "".join(f"{name}{n}.mp4,{name}\n" for name in ("real", "fake") for n in (1, 2))
        Path(f"data/{split}/labels.csv").write_text(f"filename,label\n{rows}")
    rules = resample.jobs(stages("dfdc"))
    about = read_json(Path("cache/shard/dfdc/dataset.json"))
    assert about["unclear"] == {"hq": ["test/fake2", "val/fake2"]}
    assert (
        sum("left out of frame metrics, as the forged face is unclear (1)" in n for n in about["notes"]) == 2
    )
    val = pd.read_parquet(Path("cache", VAL.format("dfdc")))
    assert set(val["id"][val["subject"]]) == {"val/real1", "val/real2", "val/fake1"}
    assert val.groupby("id")["track"].nunique().loc[lambda tracks: tracks > 1].index.tolist() == ["val/fake2"]
    assert train.jobs(stages("dfdc", train))[0].data["val"]["rows"] == val["subject"].sum()

    # From an earlier release's index, `status` foresees the test sample, and does not guess the other.
    folder = Path("cache/shard/dfdc")
    old = pd.read_parquet(folder / "index.parquet").drop(columns=["masked", "unclear"])
    write_table(folder / "index.parquet", "index", old)
    draw_ahead(
        folder,
        pd.read_parquet(folder / "videos.parquet").assign(todo=False, held=False),
        rules,
        Path("ahead"),
    )
    name = "famdnet-test-hq.parquet"
    assert [file.name for file in Path("ahead").iterdir()] == [name]
    assert pd.read_parquet(Path("ahead", name)).equals(pd.read_parquet(Path("cache/resample/dfdc", name)))


def test_masks_choose_the_face_to_validate_on(stages):
    film("data/original_sequences/youtube/c23/videos/000.mp4", 2)
    film("data/manipulated_sequences/Deepfakes/c23/videos/000_001.mp4", 2)
    for split, pairs in (("train", []), ("val", [["000", "001"]]), ("test", [])):
        put_json(Path("data"), f"splits/{split}.json", pairs)

    def validated(*modules):
        stages("ffpp", *modules)
        val = pd.read_parquet(Path("cache", VAL.format("ffpp")))
        assert val["subject"].all()
        return set(zip(val["id"], val["track"], strict=True))

    subjects = validated()
    others = pd.read_parquet("cache/shard/ffpp/index.parquet").query("not subject")
    other = others.iloc[0]
    image = np.zeros((other.height, other.width, 3), np.uint8)
    image[int(other.y0) : int(other.y1), int(other.x0) : int(other.x1)] = 255
    (mask := Path("data/manipulated_sequences/Deepfakes/masks/videos/000_001.mp4")).parent.mkdir(parents=True)
    write_video(mask, [image] * 6, 25, options={"preset": "ultrafast"})
    assert validated() == set(zip(others["id"], others["track"], strict=True)) != subjects

    # As for shards of an earlier release, whose validation masks were never read.
    shutil.rmtree("data")
    for memo in Path("cache").rglob("masks-*.jsonl"):
        memo.unlink()
    stages("ffpp", train).workspace.sources["ffpp"].accept_missing()
    assert validated(shard, resample) == subjects
