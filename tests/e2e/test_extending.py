"""The guide's examples, each copied into plugins/ as it is."""

import re
import shutil

import pandas as pd
import pytest

from tests.e2e.blocks import marked_for
from tests.e2e.workspace import stages_run, work_done
from tests.store.edited import replace_in
from tests.support import CHECKOUT

pytestmark = pytest.mark.slow


@pytest.fixture
def workspace(finished_demo, tmp_path):
    workspace = finished_demo.copy(tmp_path / "extended")
    for example in CHECKOUT.glob("docs/examples/*.py"):
        shutil.copy(example, workspace.folder / "plugins")
    return workspace


def test_the_examples_run_on_the_demo_while_the_datasets_path_is_unset(workspace):
    workspace.set({"datasets.studio": None})
    workspace.commit()
    [command] = marked_for(__file__)
    workspace.run("bash", "-c", command)

    table = workspace.sheet("compression")
    assert list(table.index) == ["Hybrid", "Backbone alone", "residual", "self_blend"]
    assert table[["HQ AUC (%)", "LQ AUC (%)"]].stack().between(0, 100).all()
    assert {"FaceForensics++", "Celeb-DF"} < set(workspace.sheet("few_frames").columns)
    assert 0 <= workspace.sheet("robustness")["residual"]["bits_5"] <= 100
    clean, changed = (
        workspace.table(f"evaluate/extra/residual-as-famdnet-hq-seed0/ffpp-{name}-few.parquet")["score"]
        for name in ("hq", "bits_5")
    )
    assert (clean != changed).all()

    assert set(workspace.table("resample/ffpp/famdnet-train-hq-for-self_blend-seed0.parquet")["label"]) == {0}
    curves = pd.read_csv(workspace.folder / "cache/train/extra/self_blend-as-famdnet-hq-seed0/curves.csv")
    assert (curves["train_spread"] > 0).all()
    assert list(curves["train_loss"]) == pytest.approx(
        list(curves["train_labels"] + curves["train_spread"]), abs=1e-4
    )
    assert "real faces only" in workspace.text("results/tables/compression.md")

    replace_in(workspace.folder / "plugins/self_blend.py", "0.1 * spread", "0.2 * spread")
    output = workspace.run("dvc", "repro")
    assert stages_run(output) == {"train@extra", "evaluate@extra", "report"}
    assert work_done(output) == (0, 3)  # its runs under the three protocols, and no other row's


def test_the_examples_dataset_is_tested_and_trained_on_once_its_path_is_set(workspace, tmp_path):
    [demo] = workspace.folder.glob("cache/store/demo/*/")
    (studio := tmp_path / "studio").mkdir()
    for real in sorted(demo.glob("ffpp/original_sequences/youtube/c23/videos/*.mp4"))[:8]:
        [fake] = demo.glob(f"ffpp/manipulated_sequences/Deepfakes/c23/videos/{real.stem}_*")
        shutil.copyfile(real, studio / real.name)
        shutil.copyfile(fake, studio / f"{real.stem}-forged.mp4")
    # Real and synthetic data never mix, so the demo's videos are set as a dataset.
    workspace.set({"profile": "demo", "datasets.studio": studio, "datasets.ffpp": demo / "ffpp"})
    workspace.set({"tables": ["few_frames"], "compare": ["residual"]})
    workspace.run("dvc", "repro")
    videos = workspace.table("catalog/studio/videos.parquet")
    assert (videos.groupby("group")["split"].nunique() == 1).all()
    scored = workspace.sheet("few_frames")["Studio, videos scored"]
    assert scored["residual"] == (videos["split"] == "test").sum() > 0

    workspace.set({"train_on": "studio"})
    workspace.run("dvc", "repro")
    assert set(workspace.sheet("few_frames")["Trained on"]) == {"Studio HQ"}
    verdicts = workspace.run("fakeline", "predict", studio / "000.mp4", "--run", "residual")
    assert re.search(r"000\.mp4 +(real|fake) ", verdicts)
