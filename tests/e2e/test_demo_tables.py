"""The whole demo's tables, recomputed from the stored scores without our code."""

import contextlib
import io
import json

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from safetensors.numpy import load_file
from scipy import stats
from sklearn import metrics

from fakeline.pipeline.metrics.blocks import deal_blocks
from tests.latex import compile_tables
from tests.support import reference_eer

pytestmark = pytest.mark.slow

TABLES = [
    f"{paper}_t{number}"
    for paper, count in {"famdnet": 5, "fmsi": 5, "yolov9_arc": 3, "spectranet": 2}.items()
    for number in range(1, count + 1)
]
METHODS = {"DF": "Deepfakes", "F2F": "Face2Face", "FS": "FaceSwap", "NT": "NeuralTextures"}
BOX = ["scene_x0", "scene_y0", "scene_x1", "scene_y1"]
YOLO = ["yolov3", "yolov5", "yolov5x", "yolov8", "yolov8n", "yolov9", "yolov9_akconv"]


@pytest.fixture(scope="module")
def stored(finished_demo):
    def path(stage, run, name):
        [found] = finished_demo.folder.glob(f"cache/{stage}/*/{run}/{name}")
        return found

    return path


@pytest.fixture(scope="module")
def frames(stored):
    def read(run, test, method=None):
        rows = pd.read_parquet(stored("evaluate", run, f"{test}.parquet")).query("subject")
        return rows[rows["method"].isin(["", METHODS[method]])] if method else rows

    return read


def auc(rows):
    return 100 * metrics.roc_auc_score(rows["label"], rows["score"])


def accuracy(rows):
    return 100 * metrics.balanced_accuracy_score(rows["label"], rows["score"] > 0.5)


def agree(cells, expected, places=2):
    assert np.ravel(cells).astype(float) == pytest.approx(np.ravel(expected), abs=0.51 * 10**-places)


def coco_map(truth, found):
    """mAP@0.5:0.95 and mAP@0.5."""

    def coco(rows, images):
        boxes = rows[BOX].to_numpy(float) - np.pad(rows[BOX[:2]].to_numpy(float), ((0, 0), (2, 0)))
        scores = rows["score"] if "position" in rows else np.ones(len(rows))
        made = COCO()
        made.dataset = {"images": [{"id": n} for n in truth.index], "categories": [{"id": 0}, {"id": 1}]}
        made.dataset["annotations"] = [
            {"id": n, "image_id": image, "category_id": label, "bbox": list(box), "score": score}
            | {"area": box[2] * box[3], "iscrowd": 0}
            for n, (image, label, box, score) in enumerate(
                zip(images, rows["label"], boxes, scores, strict=True), 1
            )
        ]
        made.createIndex()
        return made

    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(coco(truth, truth.index), coco(found, found["position"]), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[:2]


@pytest.mark.parametrize("name", [*TABLES, "head_to_head", "paired_tests", "robustness", "shortcuts"])
def test_no_cell_of_ours_is_empty_and_every_file_is_marked(finished_demo, name):
    rows = finished_demo.sheet(name)
    columns = [c for c in rows.columns[2:-2] if c == "Wilcoxon p, Holm" or ", " not in c]
    assert len(rows) and columns
    assert np.isfinite(rows[columns].to_numpy(float)).all()
    for suffix in ("csv", "md", "tex"):
        assert "SYNTHETIC DATA, demo profile" in finished_demo.text(f"results/tables/{name}.{suffix}")


def test_famdnets_tables(finished_demo, frames, stored):
    t1, t2, t3, t4, t5 = (finished_demo.sheet(f"famdnet_t{n}") for n in range(1, 6))
    seeds = ["famdnet-hq-seed0", "famdnet-hq-seed1"]
    by_seed = np.array([[accuracy(frames(run, "ffpp-lq", method)) for method in METHODS] for run in seeds])
    columns = [f"{method} ACC (%)" for method in METHODS]
    agree(t1[columns].iloc[0], by_seed.mean(0))
    agree(t1[[f"{column}, deviation" for column in columns]].iloc[0], by_seed.std(0, ddof=1))
    agree(t1["Average (%)"].iloc[0], by_seed.mean())
    agree(t1["Average (%), ours minus paper's"].iloc[0], by_seed.mean() - 94.91)
    assert t1["Trained on"].tolist() == t2["Trained on"].tolist() == ["FF++ HQ", "FF++ LQ"]
    agree(t2["HQ AUC (%)"].iloc[0], np.mean([auc(frames(run, "ffpp-hq")) for run in seeds]))
    agree(t2["LQ AUC (%)"].iloc[1], auc(frames("famdnet-lq-seed0", "ffpp-lq")))
    draws = [frames(seeds[0], f"celebdf-hq-draw{n}") for n in (1, 2, 3)]
    assert {draw["label"].mean() for draw in draws} == {0.5}
    agree(t3["Celeb-DF AUC (%)"], np.mean([*map(auc, draws)]))
    switches = ["-streams=rgb", "-streams=frequency", "-fusion=false", "-simam=false", ""]
    agree(t4["HQ AUC (%)"], [auc(frames(f"famdnet{switch}-hq-seed0", "ffpp-hq")) for switch in switches])
    runs = [f"famdnet{switch}-hq-seed0" for switch in ("-n_filters=2", "", "-n_filters=6", "-n_filters=8")]
    agree(t5["AUC (%)"], [auc(frames(run, "ffpp-lq")) for run in runs])
    tensors = (load_file(stored("train", run, "weights.safetensors")).items() for run in runs)
    counts = [
        sum(x.size for key, x in run if "running_" not in key and "num_batches" not in key) for run in tensors
    ]
    assert t5["Parameters"].tolist() == counts


def test_fmsis_tables(finished_demo, frames):
    t1, t2, t3, t4, t5 = (finished_demo.sheet(f"fmsi_t{n}") for n in range(1, 6))
    agree(
        t1[["HQ AUC (%)", "LQ AUC (%)"]], [auc(frames(f"fmsi-{q}-seed0", f"ffpp-{q}")) for q in ("hq", "lq")]
    )
    agree(
        t2[[f"{method} AUC (%)" for method in METHODS]],
        [
            [auc(frames(f"fmsi-lq-{name}-seed0", "ffpp-lq", test)) for test in METHODS]
            for name in METHODS.values()
        ],
    )
    assert t2["Paper's DF AUC (%), quoted"].tolist() == [99.78, 73.08, 92.44, 68.15]
    wild = frames("fmsi-lq-seed0", "wilddeepfake-hq")
    agree(
        t3[["WildDeepfake AUC (%)", "WildDeepfake EER (%)"]],
        [auc(wild), 100 * reference_eer(wild["label"], wild["score"])],
    )

    def on(method, *switches):
        return [auc(frames(f"fmsi{switch}-lq-Face2Face-seed0", "ffpp-lq", method)) for switch in switches]

    plain, unmasked = "-sfa=false-hfc=false", "-mask_ratio=0.0"
    agree(t4["NT AUC (%)"], on("NT", plain + unmasked, "-hfc=false" + unmasked, plain, unmasked, ""))
    agree(
        t5["DF AUC (%)"], on("DF", "-mask_ratio=0.15", "", *(f"-mask_ratio={r}" for r in (0.45, 0.6, 0.75)))
    )


def test_yolos_tables(finished_demo, frames, stored):
    t1, t2, t3 = (finished_demo.sheet(f"yolov9_arc_t{n}") for n in range(1, 4))
    truth = frames("yolov9_arc-hq-seed0", "dfdc-hq")

    def found(model):
        return pd.read_parquet(stored("evaluate", f"{model}-hq-seed0", "dfdc-hq.boxes.parquet"))

    in_t2 = [*YOLO[:-1], "yolo_efficientnet_b0", "yolo_mobilenetv3", "yolov9_arc"]
    for table, names in ((t1, [*YOLO[-2:], "yolov9_arc"]), (t2, in_t2)):
        agree(table[["mAP@0.5:0.95", "mAP@0.5"]], [coco_map(truth, found(name)) for name in names], places=4)
    assert (t1["GFLOPs"] > t1["Deployed GFLOPs"]).all()
    assert (t2["GFLOPs"] == t2["Deployed GFLOPs"]).sum() == 7

    def by_block(model):
        blocks = truth.groupby(deal_blocks(truth, 40))
        return np.array(
            [coco_map(rows, found(model).query("position in @rows.index"))[0] for _, rows in blocks]
        )

    ours, others = by_block("yolov9_arc"), [by_block(name) for name in YOLO]
    assert ours.any()
    for column, test in (
        ("Mann-Whitney", stats.mannwhitneyu),
        ("Kruskal-Wallis", stats.kruskal),
        ("Wilcoxon", stats.wilcoxon),
    ):
        agree(t3[f"{column} p"], [test(ours, theirs).pvalue for theirs in others], places=3)
    assert t3["Wilcoxon p, Holm"].min() == pytest.approx(min(7 * t3["Wilcoxon p"].min(), 1), rel=0.01)


def test_spectranets_tables(finished_demo, frames, stored):
    t1, t2 = (finished_demo.sheet(f"spectranet_t{n}") for n in (1, 2))
    for label, run in (
        ("Hybrid model", "spectranet-fourier=true-hq-seed0"),
        ("EfficientNet-B6", "spectranet-hq-seed0"),
    ):
        rows = frames(run, "pool-hq")
        assert set(rows["dataset"]) == {"ffpp", "celebdf", "dfdc"}
        said = rows["score"] > 0.5
        of_real = metrics.precision_recall_fscore_support(rows["label"], said, pos_label=0, average="binary")[
            :3
        ]
        expected = [
            auc(rows) / 100,
            accuracy(rows) / 100,
            metrics.accuracy_score(rows["label"], said),
            *of_real,
        ]
        agree(
            t1.loc[label, ["AUC", "Balanced accuracy", "Accuracy", "Precision", "Recall", "F1"]], expected, 4
        )
        cost = json.loads(stored("evaluate", run, "cost.json").read_text())
        agree(t2["Seconds"][label], cost["seconds"])
        assert cost["hardware"] in finished_demo.text("results/tables/spectranet_t2.md")


def test_the_tables_beyond_the_papers(finished_demo, frames, stored):
    def video_auc(run, test):
        faces = pd.read_parquet(stored("evaluate", run, f"{test}.parquet"))
        return auc(faces.groupby(["id", "track"])[["label", "score"]].mean().groupby("id").max())

    runs = [f"{name}-hq-seed0" for name in ("famdnet", "fmsi", "yolov9_arc", "spectranet")]
    table, expected = finished_demo.sheet("head_to_head"), [video_auc(run, "dfdc-hq-shared") for run in runs]
    agree(table["DFDC video AUC (%)"], expected)
    assert table["DFDC video AUC (%), domain"].tolist() == ["cross-dataset"] * 2 + ["in-domain"] * 2
    agree(finished_demo.sheet("paired_tests")["DFDC gain in video AUC (%)"], expected[0] - expected[1])
    robustness = finished_demo.sheet("robustness")
    for variant in ("hq", "lq", "blur_5"):
        agree(robustness["FMSI"][variant], auc(frames(runs[1], f"ffpp-{variant}-few")))
    clean, blurred = (frames(runs[0], f"ffpp-{variant}-few")["score"] for variant in ("hq", "blur_5"))
    assert (clean != blurred).all()


def test_the_latex_tables_compile(finished_demo, tmp_path):
    files = sorted(finished_demo.folder.glob("results/tables/*.tex"))
    assert len(files) == 19
    assert compile_tables(files, tmp_path).stat().st_size
