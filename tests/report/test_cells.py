"""From stored scores to a table's numbers and notes, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from fakeline.pipeline.core.files import write_json, write_text
from fakeline.pipeline.plan.layout import Cell, ScoreRef
from fakeline.pipeline.report import summary
from fakeline.pipeline.report.cells import value_of
from fakeline.pipeline.report.measure import video_scores
from fakeline.pipeline.report.sheet import Sheet
from fakeline.pipeline.store.parquet import write_table
from tests.datasets.trees import catalog, put
from tests.report.stored import GROUPS, RECORD, listed_videos, stored_results

RUN, OTHER = "famdnet-hq-seed0", "famdnet-lq-seed0"


@pytest.fixture
def results(tmp_path):
    return stored_results(tmp_path, seeds=3)


def scores(results, run=RUN, test="ffpp-hq"):
    return pd.read_parquet(results.path("evaluate", run, f"{test}.parquet"))


def auc(rows):
    return roc_auc_score(rows["label"], rows["score"])


def video_auc(rows):
    return auc(rows.groupby("id")[["label", "score"]].mean())


def sheet_of(results, name="famdnet_t2"):
    return Sheet.of(results, results.layout.tables[name])


def first_row(sheet):
    return dict(zip(sheet.columns, sheet.measured[0].entries, strict=True))


def test_a_cell_is_the_mean_and_deviation_over_seeds(results):
    seeds = [scores(results, f"famdnet-hq-seed{n}", "ffpp-lq") for n in range(3)]
    aucs = [100 * auc(rows) for rows in seeds]
    accuracies = [100 * balanced_accuracy_score(rows["label"], rows["score"] > 0.5) for rows in seeds]
    row = first_row(sheet_of(results))
    for column, expected in {"LQ AUC (%)": aucs, "LQ ACC (%)": accuracies}.items():
        value = row[column].value
        assert (value.number, value.deviation) == pytest.approx((np.mean(expected), np.std(expected, ddof=1)))
        assert value.interval[0] < value.number < value.interval[1]
        assert value.coverage == (3 * GROUPS, 3 * GROUPS + 1)


def test_a_mean_over_methods_tests_each_against_all_real_frames(results):
    methods, rows = ("Deepfakes", "FaceSwap"), scores(results)
    value = value_of(results, Cell(metric="auc", repeats=[[ScoreRef(RUN, "ffpp-hq", m) for m in methods]]))
    assert value.number == pytest.approx(np.mean([auc(rows[rows["method"].isin(["", m])]) for m in methods]))
    assert value.coverage == (3 * GROUPS, 3 * GROUPS + 1)


def test_a_video_without_a_face_counts_at_one_half_only_among_listed_videos(results):
    videos = scores(results).groupby("id")[["label", "score"]].mean()
    with_dark = pd.concat([videos, pd.DataFrame({"label": [0], "score": [0.5]})])
    for metric, expected in {"video_auc": videos, "listed_auc": with_dark}.items():
        cell = Cell(metric=metric, repeats=[[ScoreRef(RUN, "ffpp-hq")]])
        assert value_of(results, cell).number == pytest.approx(auc(expected))


def test_a_video_takes_the_highest_mean_among_its_faces():
    faces = pd.DataFrame(
        {"track": [0, 0, 1, 1], "subject": [True, True, False, False], "score": [0.1, 0.9, 0.6, 0.8]}
    )
    [score] = video_scores(faces.assign(dataset="d", id="v", group="g", label=1))["score"]
    assert score == pytest.approx(0.7)


def test_a_gain_is_paired_and_a_run_never_differs_from_itself(results):
    def compare(metric, other):
        cell = Cell(metric=metric, repeats=[[ScoreRef(RUN, "ffpp-hq")]], against=[ScoreRef(other, "ffpp-hq")])
        return value_of(results, cell)

    expected = video_auc(scores(results)) - video_auc(scores(results, OTHER))
    assert compare("auc_gain", OTHER).number == pytest.approx(expected)
    assert compare("p_gain", RUN).number == 1


def test_unfinished_and_unlearned_runs_are_marked(results):
    write_text(results.path("train", "famdnet-hq-seed2", "not-trained.txt"), "not trained yet")
    write_text(results.path("train", OTHER, "not-trained.txt"), "its loss diverged")
    write_json(results.path("train", RUN, "run.json"), RECORD | {"at_chance": "its loss stayed high"})
    sheet = sheet_of(results)
    assert first_row(sheet)["HQ AUC (%)"].measured.endswith("(2 of 3 runs, 1 of 3 runs at chance)")
    assert {entry.measured for entry in sheet.measured[1].entries} == {"its loss diverged"}


def test_a_cell_names_the_dataset_that_it_lacks(tmp_path):
    sheet = sheet_of(stored_results(tmp_path, tables=["famdnet_t3"]), "famdnet_t3")
    assert [entry.measured for entry in sheet.measured[0].entries] == ["needs Celeb-DF", "needs WildDeepfake"]
    assert "Set datasets.celebdf in params.yaml to fill the cells that need Celeb-DF." in sheet.notes


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"datasets": {"ffpp": None}}, "SYNTHETIC DATA, demo profile (miniature networks): not comparable"),
        ({}, "FaceForensics++, quick profile (fewer frames and epochs), part of FaceForensics++: not"),
        ({"profile": "paper", "train": {"epochs": 2}}, "paper profile, changed train.epochs, part of"),
        ({"train_on": "ffpp"}, "Trained on FaceForensics++."),
    ],
)
def test_a_table_says_what_its_numbers_rest_on(tmp_path, settings, expected):
    assert expected in sheet_of(stored_results(tmp_path, **settings)).conditions


def test_the_notes_give_each_rows_recipe(tmp_path):
    results = stored_results(tmp_path, compare=["test_resnet"], train={"test_resnet": {"batch_size": 6}})
    recipes = [
        note.partition(";")[0] for note in sheet_of(results).notes if "protocol" in note and ":" in note
    ]
    assert recipes == [
        "FAMDnet's protocol: Adam at 0.001, cosine schedule, batch 16",
        "FAMDnet's protocol, for test_resnet: Adam at 0.0001, cosine schedule, batch 6",
    ]


def test_metrics_json_has_the_plain_runs_validation_and_test_numbers(results):
    found, val, test = summary.metrics(results)["famdnet"], scores(results, test="val"), scores(results)
    assert found["val_auc"] == round(auc(val), 4)
    assert found["test_hq_accuracy"] == round(balanced_accuracy_score(test["label"], test["score"] > 0.5), 4)
    assert found["parameters"] == 1234


def with_face_crops(folder, groups):
    results = stored_results(folder)
    videos = listed_videos().query("status == 'ok'")
    index = videos[["id"]].assign(score=np.where(videos["group"].astype(int) < groups, np.nan, 0.99))
    write_table(folder / "shard/ffpp/index.parquet", "index", index)
    write_json(folder / "shard/ffpp/dataset.json", {"notes": [], "crops": {"cropped": "auto"}})
    return results


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (GROUPS, "FaceForensics++ is someone else's face crops"),
        (2, "6 of 36 videos are someone else's"),
        (0, ""),
    ],
)
def test_a_table_says_whose_crops_it_uses(tmp_path, groups, expected):
    notes = [note for note in sheet_of(with_face_crops(tmp_path, groups)).notes if "face crops" in note]
    assert bool(notes) == bool(expected)
    assert all(expected in note for note in notes)


def test_boxes_are_not_measured_on_face_crops(tmp_path):
    results, sources = with_face_crops(tmp_path, GROUPS), [[ScoreRef(RUN, "ffpp-hq")]]
    assert value_of(results, Cell(metric="map", repeats=sources)).skip_reason == "needs whole frames"
    assert not value_of(results, Cell(metric="auc", repeats=sources)).skip_reason


@pytest.mark.parametrize("groups", [3, GROUPS])
def test_unclear_fakes_count_in_video_metrics_and_not_in_frame_metrics(results, groups):
    unclear = [f"{n}{method}" for n in range(groups) for method in ("Deepfakes", "FaceSwap")]
    write_json(results.cache / "shard/ffpp/dataset.json", {"notes": [], "unclear": {"hq": unclear}})
    frame, video, low = (
        value_of(results, Cell(metric=metric, repeats=[[ScoreRef(RUN, test)]]))
        for metric, test in (("auc", "ffpp-hq"), ("video_auc", "ffpp-hq"), ("auc", "ffpp-lq"))
    )
    assert video.number == pytest.approx(video_auc(scores(results)))
    assert low.number == pytest.approx(auc(scores(results, test="ffpp-lq")))
    if groups == GROUPS:
        assert frame.skip_reason == "every fake's forged face is unclear"
    else:
        assert frame.number == pytest.approx(auc(scores(results).query("id not in @unclear")))


def test_a_split_that_may_leak_is_among_a_tables_conditions(results, tmp_path):
    put(tmp_path / "own", *(f"{name}{n}.mp4" for name in ("real/r", "fake/f") for n in range(9)))
    _, notes = catalog("own", tmp_path / "own", tmp_path / "store")
    write_json(results.cache / "shard/ffpp/dataset.json", {"notes": notes.splitlines()})
    assert "may leak" in sheet_of(results).conditions
