"""What plug-ins and freely named datasets do to the plans."""

import shutil

import pytest

from fakeline.pipeline.core.errors import InputError
from tests.datasets.trees import put
from tests.plan.planning import ALL, cells_of, plans, runs_of
from tests.store.edited import replace_in
from tests.support import CHECKOUT

BLEND = "self_blend-as-famdnet-hq-seed0"


@pytest.fixture
def home(plugins):
    for example in CHECKOUT.glob("docs/examples/*.py"):
        shutil.copy(example, plugins)
    return plugins.parent


def test_plugins_that_no_setting_names_are_not_imported(home):
    (home / "plugins/broken.py").write_text("raise SystemError")
    assert runs_of(plans(home, tables=["famdnet_t3"], datasets=ALL | {"broken": None}))


@pytest.mark.parametrize(
    ("train", "own", "papers"),
    [
        ({}, (2e-4, 5), (1e-3, 5)),
        ({"famdnet": {"learning_rate": 0.5, "epochs": 2}}, (2e-4, 2), (0.5, 2)),
        ({"learning_rate": 0.3}, (0.3, 5), (0.3, 5)),
        ({"learning_rate": 0.3, "self_blend": {"learning_rate": 0.7, "epochs": 9}}, (0.7, 9), (0.3, 5)),
    ],
)
def test_the_most_specific_recipe_wins(home, train, own, papers):
    runs = runs_of(plans(home, tables=["famdnet_t3"], compare=["self_blend"], train=train))
    found = [
        (runs[name]["recipe"]["learning_rate"], runs[name]["recipe"]["epochs"])
        for name in (BLEND, "famdnet-hq-seed0")
    ]
    assert found == [own, papers]


def test_a_method_changes_only_its_own_training_frames(home):
    planned = plans(
        home, tables=["famdnet_t3"], compare=["self_blend"], train={"self_blend": {"frames_per_video": 3}}
    )
    ours, theirs = (planned[f"evaluate/{stage}"]["runs"][0] for stage in ("extra", "famdnet"))
    rule = ours["run"]["train"]["rules"]["ffpp"]
    assert (rule["real_only"], rule["frames_per_video"]) == (True, 3)
    assert ours["run"]["train"]["name"] != theirs["run"]["train"]["name"]
    assert ours["run"]["val"] == theirs["run"]["val"]
    assert ours["tests"].items() <= theirs["tests"].items()
    assert planned["train/famdnet"] == plans(home, tables=["famdnet_t3"])["train/famdnet"]
    assert planned["report"]["changed"] == ["train.self_blend.frames_per_video"]


def test_a_table_plans_only_its_own_rows(home):
    planned = plans(home, tables=["few_frames"], profile="demo")
    assert list(runs_of(planned)) == ["spectranet-as-few_frames-hq-seed0"]
    columns = planned["report"]["tables"]["few_frames"]["columns"]
    assert columns == ["FaceForensics++", "Celeb-DF", "DFDC", "WildDeepfake"]


def write_table(home, every, rows):
    columns = {"AUC": {}}
    (home / "plugins/mine.py").write_text(
        f"import fakeline\nTABLE = fakeline.Table('Mine', {every}, {rows}, {columns})"
    )


def test_rows_that_differ_in_any_option_are_different_runs(home):
    rows = {str(width): {"options": {"width": width}} for width in (2, 3)}
    write_table(home, {"protocol": "fmsi", "model": "residual", "metric": "auc"}, rows)
    assert [run["options"]["width"] for run in runs_of(plans(home, tables=["mine"])).values()] == [2, 3]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"metric": "vidoe_auc"}, "plugins/mine.py, row A, column AUC: .*Did you mean video_auc"),
        ({"datset": "dfdc"}, "Did you mean dataset"),
        ({"variant": "c40"}, "there is no variant c40"),
        ({"metric": "map"}, "map is for box detectors"),
        ({"metric": "p_gain"}, "they need it"),
        ({"protocol": "fsmi"}, "There is no protocol fsmi. Did you mean fmsi"),
        ({"model": "yolov5"}, "which is for classifiers"),
        ({"options": {"mask_ration": 0.1}}, "mask_ration"),
        ({"model": "residual", "options": {"depth": 3}}, "plugins/residual.py.*depth"),
    ],
)
def test_a_mistake_in_a_table_stops_the_plan(home, row, message):
    write_table(home, {"protocol": "fmsi", "metric": "auc"}, {"A": row})
    with pytest.raises(InputError, match=message):
        plans(home, tables=["mine"], profile="demo")


def test_a_dataset_has_stages_only_if_it_is_listed(home):
    planned = plans(home, datasets={"ffpp": None, "studio": None}, tables=["famdnet_t3"])
    assert {name for name in planned if name.startswith("align/")} == {"align/ffpp", "align/studio"}
    assert planned["report"]["synthetic"]
    assert planned["align/studio"] is None


def test_the_papers_find_their_datasets_in_any_letter_case(home):
    planned = plans(home, datasets={name.upper(): name for name in ALL}, frames={"dfdc": {"stride": 7}})
    assert not any(
        cell["needs"] for table in planned["report"]["tables"] for cell in cells_of(planned, table)
    )
    assert planned["frames/DFDC"]["stride"] == 7


def test_several_datasets_are_trained_on_together(home):
    put(home, "a/real/1.mp4", "a/fake/lips/1.mp4", "b/real/1.mp4", "b/fake/swap/1.mp4")
    datasets = {"Set-A": "a", "set.b": "b"}
    with pytest.raises(InputError, match=r"set train_on to one or more of Set-A, set\.b"):
        plans(home, datasets=datasets)
    planned = plans(home, datasets=datasets, train_on="set-a, set.b")
    assert all(list(run["train"]["rules"]) == list(datasets) for run in runs_of(planned).values())
    assert planned["report"]["tables"]["fmsi_t2"]["columns"] == ["lips AUC (%)", "swap AUC (%)"]


def test_a_network_that_does_not_give_one_logit_an_image_stops_the_plan(home):
    replace_in(home / "plugins/residual.py", ".squeeze(1)", "")
    with pytest.raises(InputError, match=r"plugins/residual.py: .* and not \(4, 1\)"):
        plans(home, tables=["famdnet_t3"], compare=["residual"])


def test_a_loss_that_is_not_one_number_stops_the_plan(home):
    replace_in(home / "plugins/self_blend.py", "(logits, labels)", '(logits, labels, reduction="none")')
    with pytest.raises(InputError, match=r"plugins/self_blend.py: .*must return a scalar tensor"):
        plans(home, tables=["famdnet_t3"], compare=["self_blend"], profile="demo")
