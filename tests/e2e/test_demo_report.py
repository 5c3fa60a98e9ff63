"""The whole demo's figures, its report in Chromium, and its detectors at work."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.browser import opened

pytestmark = pytest.mark.slow

FIGURES = ["famdnet_f5", "famdnet_f6", "fmsi_f2", "fmsi_f3", "fmsi_f4", "spectranet_f1"] + [
    f"yolov9_arc_f{number}" for number in (6, 7, 8)
]


def test_the_nine_figures_and_two_more_are_drawn(finished_demo):
    files = {path.name: path for path in (finished_demo.folder / "results/figures").iterdir()}
    assert set(files) == {f"{name}.png" for name in (*FIGURES, "roc", "robustness")}
    assert all(np.asarray(Image.open(path).convert("L")).std() > 10 for path in files.values())


@pytest.mark.parametrize("width", [1280, 400])
def test_the_page_stands_alone_and_traces_a_cell(finished_demo, tmp_path, width):
    run = "famdnet-n_filters=2-hq-seed0"
    provenance = json.loads(finished_demo.text(f"cache/train/famdnet/{run}/provenance.json"))
    with opened(
        shutil.copy(finished_demo.folder / "results/report.html", tmp_path / "alone.html"), width
    ) as page:
        assert "SYNTHETIC DATA" in page.locator(".banner").inner_text()
        assert page.locator("section table.sheet").count() == 15 + 4
        assert page.locator("section > figure img").count() == 9 + 2
        assert page.locator(".gallery img").count() >= 4
        links = page.eval_on_selector_all(
            "a", "links => links.map(link => link.getAttribute('href').slice(1))"
        )
        assert set(links) <= set(page.eval_on_selector_all("[id]", "all => all.map(element => element.id)"))

        cell = page.locator("#famdnet_t5 button").nth(1)
        assert (
            float(cell.inner_text().removesuffix(" (at chance)"))
            == finished_demo.sheet("famdnet_t5")["AUC (%)"]["2 filters"]
        )
        cell.click()
        trace = page.locator(":popover-open")
        assert provenance["key"] in trace.inner_text()
        trace.get_by_role("link").click()
        shown = page.locator(f"[id='run-{run}']").inner_text()
        assert all(text in shown for text in ("n_filters=2", provenance["val"]["hash"], "torch="))


def test_dvc_plots_shows_every_detectors_curves(finished_demo, tmp_path):
    finished_demo.run("dvc", "plots", "show", "--out", tmp_path)
    page = (tmp_path / "index.html").read_text()
    assert all(f"{name} loss" in page for name in ("FAMDnet", "FMSI", "YOLOv9-ARC", "SpectraNet"))
    assert all(text in page for text in ("val_auc", "val_map50", "train_dfl", "SYNTHETIC"))


@pytest.mark.parametrize(("detector", "dataset"), [("famdnet", "ffpp"), ("yolov9_arc", "dfdc")])
def test_predict_gives_the_scores_that_evaluate_stored(finished_demo, detector, dataset):
    stored = finished_demo.table(f"evaluate/{detector}/{detector}-hq-seed0/{dataset}-hq.parquet")
    video = (
        finished_demo.table(f"shard/{dataset}/videos.parquet")
        .query("variant == 'hq' and split == 'test'")
        .iloc[0]
    )
    [path] = finished_demo.folder.glob(f"cache/store/demo/*/{dataset}/{video['path']}")
    output = finished_demo.run("fakeline", "predict", path, "--run", detector, "--format", "json")
    [predicted] = json.loads(output[output.index("{") :])["videos"]
    expected = stored[stored["id"] == video["id"]]
    assert [frame["frame"] for frame in predicted["frames"]] == expected["frame"].tolist() == [0, 5, 10, 15]
    assert [frame["score"] for frame in predicted["frames"]] == pytest.approx(
        expected["score"].tolist(), abs=1e-5
    )
