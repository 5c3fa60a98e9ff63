"""Every stage's page of the finished demo, through the real command and in Chromium."""

import json
import re
import shutil
import sys
from contextlib import contextmanager
from typing import get_args

import pandas as pd
import pytest
from ruamel.yaml import YAML
from sklearn.metrics import roc_auc_score

from fakeline.cli.inspect import Stage
from tests.browser import opened
from tests.support import CHECKOUT

slow = pytest.mark.slow
RUN = "famdnet-hq-seed0"


def test_every_stage_can_be_inspected():
    assert list(get_args(Stage)) == list(YAML().load(CHECKOUT / "dvc.yaml")["stages"])


@pytest.fixture
def inspect(finished_demo, tmp_path):
    @contextmanager
    def shown(*arguments):
        out = tmp_path / "page.html"
        command = sys.executable, "-X", "importtime", "-c", "from fakeline.cli import main; main()"
        output = finished_demo.run(*command, "inspect", *arguments, "--out", out)
        assert re.search(r"\| +pandas$", output, re.M) and not re.search(r"\| +torch$", output, re.M)
        assert "SYNTHETIC DATA" in output and "OUT OF DATE" not in output and out.as_uri() in output
        assert out.stat().st_size < 8e6
        with opened(out) as page:
            assert "SYNTHETIC DATA" in page.inner_text(".banner")
            yield page

    return shown


def rows(page):
    return page.evaluate("[...document.querySelectorAll('tr')].map(r => [...r.cells].map(c => c.innerText))")


def has_row(page, *start):
    return any(row[: len(start)] == list(map(str, start)) for row in rows(page))


def captions(page):
    return page.locator("figcaption").all_inner_texts()


@slow
def test_plan(inspect):
    with inspect("plan") as page:
        assert has_row(page, RUN, "ffpp", "320") and has_row(page, "famdnet_t5")


@slow
def test_catalog(inspect, finished_demo):
    labels = finished_demo.table("catalog/celebdf/videos.parquet").query("split == 'test'")["label"]
    with inspect("catalog", "--dataset", "celebdf") as page:
        assert has_row(page, "test", (labels == 0).sum(), labels.sum())
        assert "not a whole Celeb-DF" in page.inner_text("main")
        assert any("Celeb-synthesis" in caption for caption in captions(page))


@slow
def test_frames_of_a_sequence_in_an_archive(inspect, finished_demo):
    video = finished_demo.table("frames/wilddeepfake/frames.parquet").iloc[0]
    with inspect("frames", "--video", video["id"]) as page:
        assert captions(page)[1:] == [f"frame {number}" for number in video["proposed"]]


@slow
def test_align(inspect, finished_demo):
    crowded = set(finished_demo.table("align/dfdc/index.parquet").query("faces > 1")["id"])
    with inspect("align", "--dataset", "dfdc") as page:
        assert crowded and {row[0] for row in rows(page) if "faces in frame" in row[-1]} == crowded
        first = page.locator(".shot").first
        assert (first.locator("rect").count(), first.locator("circle").count()) == (2, 10)
        assert {320, 224} <= set(page.evaluate("[...document.images].map(image => image.naturalWidth)"))


@slow
def test_degrade(inspect):
    with inspect("degrade") as page:
        assert [c for c in captions(page) if c[-2:] in ("hq", "lq")] == [
            "hq",
            "lq",
            "spectrum of hq",
            "spectrum of lq",
        ] * 2
        assert "The stage degrade has nothing to do for celebdf" in page.inner_text("main")


@slow
def test_shard(inspect, finished_demo):
    index = finished_demo.table("shard/dfdc/index.parquet")
    unused = json.loads(finished_demo.text("cache/shard/dfdc/dataset.json"))["not_trained_on"]
    with inspect("shard", "--dataset", "dfdc") as page:
        assert has_row(page, index["shard"][0], "hq", index["id"].nunique(), len(index))
        assert unused and [row[0] for row in rows(page) if "not trained on" in row[-1]] == unused
        assert page.locator("section:has-text('Scenes') rect").count()


@slow
def test_resample(inspect, finished_demo):
    with inspect("resample", "--dataset", "ffpp") as page:
        for name, seed in (("famdnet-train-hq-seed1", 1), ("fmsi-train-hq-seed0", 0)):
            labels = finished_demo.table(f"resample/ffpp/{name}.parquet")["label"]
            assert has_row(page, name, seed, (labels == 0).sum(), labels.sum())


@slow
def test_train(inspect, finished_demo):
    curves = pd.read_csv(finished_demo.folder / f"cache/train/famdnet/{RUN}/curves.csv")
    with inspect("train") as page:
        [row] = [row for row in rows(page) if row[:2] == [RUN, "finished"]]
        assert (row[2], row[4]) == (str(len(curves)), f"{curves['val_auc'].max():.3f}")
        assert page.locator(".chart").count() == 4


@slow
def test_evaluate(inspect, finished_demo):
    frames = finished_demo.table(f"evaluate/famdnet/{RUN}/ffpp-hq.parquet").query("subject")
    labels, area = frames["label"], roc_auc_score(frames["label"], frames["score"])
    with inspect("evaluate", "--run", RUN) as page:
        assert has_row(page, "ffpp-hq", (labels == 0).sum(), labels.sum(), f"{area:.3f}")
        assert page.locator(".chart").count() == 1


@slow
def test_one_videos_scores_and_training(inspect, finished_demo):
    frames = finished_demo.table(f"evaluate/famdnet/{RUN}/val.parquet")
    video = frames["id"][0]
    scores = frames["score"][frames["id"] == video]
    with inspect("evaluate", "--video", video, "--run", RUN) as page:
        assert has_row(page, RUN, "val", len(scores), f"{scores.mean():.3f}")
    with inspect("train", "--video", video, "--run", RUN) as page:
        assert has_row(page, RUN, "validation", len(scores))


@slow
def test_report(inspect, finished_demo):
    with inspect("report") as page:
        assert captions(page) == sorted(
            file.name for file in finished_demo.folder.glob("results/figures/*.png")
        )
        assert has_row(page, "val_auc", f"{finished_demo.metrics['famdnet']['val_auc']:.3f}")


@slow
def test_the_demos_outputs_are_not_taken_for_those_of_new_settings(finished_demo, tmp_path):
    workspace = finished_demo.copy(tmp_path / "changed")
    workspace.set({"frames.stride": 2})
    assert "OUT OF DATE" in workspace.run("fakeline", "inspect", "align", "--dataset", "celebdf")
    workspace.run("python", "-m", "fakeline.stages.plan")
    assert "OUT OF DATE" not in workspace.run("fakeline", "inspect", "catalog", "--dataset", "celebdf")
    output = workspace.run("fakeline", "inspect", "evaluate", "--run", RUN)
    assert "OUT OF DATE" in output and "evaluate@famdnet does not match the present plan" in output
    assert "0 of 1 run finished" in workspace.run("fakeline", "inspect", "train", "--run", RUN)


@slow
def test_a_runs_curves_are_shown_while_it_trains(finished_demo, tmp_path):
    workspace = finished_demo.copy(tmp_path / "training")
    key = json.loads(workspace.text(f"cache/train/famdnet/{RUN}/provenance.json"))["key"]
    shutil.rmtree(workspace.folder / "cache/train/famdnet")
    (workspace.folder / "cache/store/runs" / key / "run.json").unlink()
    epochs = len(pd.read_csv(workspace.folder / "cache/store/runs" / key / "curves.csv"))
    assert re.search(
        f"{RUN} +unfinished +{epochs}", workspace.run("fakeline", "inspect", "train", "--run", RUN)
    )
    with opened(workspace.folder / f"cache/inspect/train-{RUN}.html") as page:
        assert page.locator(".chart").count() == 1
